/** What the parts of the agent share: its caches, and access to the node's tools. */
@NullMarked
package dev.portico.agent.node;

import org.jspecify.annotations.NullMarked;
