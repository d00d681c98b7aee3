/** From GKE's annotations and configuration objects to the settings in a RouteTable. Pure. */
@NullMarked
package dev.portico.gke;

import org.jspecify.annotations.NullMarked;
