/**
 * Decides which node announces an address, and builds the messages and rules for that. Nothing here
 * does I/O. Times are milliseconds of a monotonic clock.
 */
@NullMarked
package dev.portico.agent.layer2.election;

import org.jspecify.annotations.NullMarked;
