/** portico cleanup: removes what the operator made, while the operator is stopped. */
@NullMarked
package dev.portico.cli.cleanup;

import org.jspecify.annotations.NullMarked;
