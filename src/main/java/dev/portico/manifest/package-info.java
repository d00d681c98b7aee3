/** Reads manifests as kubectl and the API server would, and remembers where each field stood. */
@NullMarked
package dev.portico.manifest;

import org.jspecify.annotations.NullMarked;
