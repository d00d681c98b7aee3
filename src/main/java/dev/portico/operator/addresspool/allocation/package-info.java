/** Validates pools and assigns their addresses to Services. Nothing here does I/O. */
@NullMarked
package dev.portico.operator.addresspool.allocation;

import org.jspecify.annotations.NullMarked;
