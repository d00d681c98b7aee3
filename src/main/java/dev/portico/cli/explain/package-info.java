/** portico explain: follows a request link by link, to the first that is broken. */
@NullMarked
package dev.portico.cli.explain;

import org.jspecify.annotations.NullMarked;
