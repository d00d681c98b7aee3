/** Reads manifests as kubectl and the API server would, and records each field's line. */
@NullMarked
package dev.portico.cli.manifest;

import org.jspecify.annotations.NullMarked;
