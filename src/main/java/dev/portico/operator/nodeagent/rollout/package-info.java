/** What to do about the node agents, and what to say of them. Pure. */
@NullMarked
package dev.portico.operator.nodeagent.rollout;

import org.jspecify.annotations.NullMarked;
