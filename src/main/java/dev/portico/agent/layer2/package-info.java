/** Announces pool addresses with ARP and NDP, so that each address's traffic reaches one node. */
@NullMarked
package dev.portico.agent.layer2;

import org.jspecify.annotations.NullMarked;
