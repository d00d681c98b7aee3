/** Shows on each Service which node announces its addresses, from the agents' Leases. */
@NullMarked
package dev.portico.operator.addresspool.announcement;

import org.jspecify.annotations.NullMarked;
