/** GKE's resources, as far as Portico reads them. It never writes one. */
@NullMarked
package dev.portico.api.gke;

import org.jspecify.annotations.NullMarked;
