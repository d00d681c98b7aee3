/** portico status: the state of the whole cluster on one screen. */
@NullMarked
package dev.portico.cli.status;

import org.jspecify.annotations.NullMarked;
