/** Keeps a RouteTable, a finalizer and an address on each of Portico's Ingresses. */
@NullMarked
package dev.portico.ingress;

import org.jspecify.annotations.NullMarked;
