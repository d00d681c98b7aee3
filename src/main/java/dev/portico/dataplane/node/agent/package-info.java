/** The agent's process: the loop from the caches to the kernel, and its health. */
@NullMarked
package dev.portico.dataplane.node.agent;

import org.jspecify.annotations.NullMarked;
