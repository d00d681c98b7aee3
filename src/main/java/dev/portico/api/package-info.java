/** Portico's resource types, and the names that are stored in a cluster. */
@NullMarked
package dev.portico.api;

import org.jspecify.annotations.NullMarked;
