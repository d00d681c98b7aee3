/** Follows a URL from its address to its pods. */
@NullMarked
package dev.portico.cli.explain.url;

import org.jspecify.annotations.NullMarked;
