/** Deletes tracked UDP flows, which a client that keeps its socket would keep alive for ever. */
@NullMarked
package dev.portico.agent.conntrack;

import org.jspecify.annotations.NullMarked;
