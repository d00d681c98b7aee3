/** Takes away what the operator made, while it is not running. */
@NullMarked
package dev.portico.cleanup;

import org.jspecify.annotations.NullMarked;
