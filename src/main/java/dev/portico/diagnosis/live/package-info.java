/** Reads a running cluster. */
@NullMarked
package dev.portico.diagnosis.live;

import org.jspecify.annotations.NullMarked;
