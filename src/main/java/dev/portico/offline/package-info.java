/** The operator's pure functions, run on objects in memory. */
@NullMarked
package dev.portico.offline;

import org.jspecify.annotations.NullMarked;
