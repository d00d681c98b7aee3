/** Keeps a RouteTable, a finalizer and an address on each of Portico's Ingresses. */
@NullMarked
package dev.portico.operator.ingress;

import org.jspecify.annotations.NullMarked;
