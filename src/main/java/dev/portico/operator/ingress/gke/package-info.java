/** Translates GKE's annotations and config objects into RouteTable settings, without I/O. */
@NullMarked
package dev.portico.operator.ingress.gke;

import org.jspecify.annotations.NullMarked;
