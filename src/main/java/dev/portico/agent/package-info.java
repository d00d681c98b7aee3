/** The node agent's process: its start-up, its sync loop and its health endpoints. */
@NullMarked
package dev.portico.agent;

import org.jspecify.annotations.NullMarked;
