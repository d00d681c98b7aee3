/** What to do about the node agents, and what to say of them. Pure. */
@NullMarked
package dev.portico.nodeagent.plan;

import org.jspecify.annotations.NullMarked;
