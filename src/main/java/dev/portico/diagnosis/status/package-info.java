/** One screen for the whole cluster. */
@NullMarked
package dev.portico.diagnosis.status;

import org.jspecify.annotations.NullMarked;
