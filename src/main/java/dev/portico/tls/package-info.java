/** Validates key pairs, and chooses between a Secret's and the last good one. Pure. */
@NullMarked
package dev.portico.tls;

import org.jspecify.annotations.NullMarked;
