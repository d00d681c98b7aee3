/** The operator's work for AddressPools: their status, assignments, and Events on external IPs. */
@NullMarked
package dev.portico.operator.addresspool;

import org.jspecify.annotations.NullMarked;
