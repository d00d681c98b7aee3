/** Validates TLS key pairs, and chooses between a Secret's and the last good one, without I/O. */
@NullMarked
package dev.portico.tls;

import org.jspecify.annotations.NullMarked;
