/** Turns other products' configuration into Portico's, and says what does not carry over. */
@NullMarked
package dev.portico.cli.migrate;

import org.jspecify.annotations.NullMarked;
