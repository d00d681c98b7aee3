/** A problem with some input: its reason, the field that it lies in, and its remedy. */
@NullMarked
package dev.portico.problem;

import org.jspecify.annotations.NullMarked;
