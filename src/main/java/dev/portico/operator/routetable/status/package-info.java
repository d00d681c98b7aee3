/** A table's claims, and how far its load balancer has followed it. Pure. */
@NullMarked
package dev.portico.operator.routetable.status;

import org.jspecify.annotations.NullMarked;
