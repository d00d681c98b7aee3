/** Follows an aggregated API to its backends, and says what its failure holds up. */
@NullMarked
package dev.portico.diagnosis.apiservice;

import org.jspecify.annotations.NullMarked;
