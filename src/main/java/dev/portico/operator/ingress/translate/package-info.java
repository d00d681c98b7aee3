/** From an Ingress to its RouteTable and its problems. Pure. */
@NullMarked
package dev.portico.operator.ingress.translate;

import org.jspecify.annotations.NullMarked;
