/** Follows an aggregated API to its backends, and says what its failure blocks. */
@NullMarked
package dev.portico.cli.explain.apiservice;

import org.jspecify.annotations.NullMarked;
