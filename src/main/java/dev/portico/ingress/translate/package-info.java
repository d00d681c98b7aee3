/** From an Ingress to its RouteTable and its problems. Pure. */
@NullMarked
package dev.portico.ingress.translate;

import org.jspecify.annotations.NullMarked;
