/** How every Portico process talks to the API server: one classifier and one retry layer. */
@NullMarked
package dev.portico.kube.client;

import org.jspecify.annotations.NullMarked;
