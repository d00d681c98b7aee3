/** Runs the node agents that the NodeAgent asks for, and has their rules removed afterwards. */
@NullMarked
package dev.portico.operator.nodeagent;

import org.jspecify.annotations.NullMarked;
