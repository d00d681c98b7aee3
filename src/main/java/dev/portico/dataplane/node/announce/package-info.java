/** Draws the traffic for an address to one node. */
@NullMarked
package dev.portico.dataplane.node.announce;

import org.jspecify.annotations.NullMarked;
