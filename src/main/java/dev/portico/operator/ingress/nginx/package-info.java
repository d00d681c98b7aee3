/** ingress-nginx's annotations and snippets, in the terms of the route model. Pure. */
@NullMarked
package dev.portico.operator.ingress.nginx;

import org.jspecify.annotations.NullMarked;
