/** Everything between Portico and the API server. */
@NullMarked
package dev.portico.kube;

import org.jspecify.annotations.NullMarked;
