/** The one executable and its commands. */
@NullMarked
package dev.portico.cli;

import org.jspecify.annotations.NullMarked;
