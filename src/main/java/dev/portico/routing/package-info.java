/** Hosts, paths, matching, merging and ownership, as pure functions that every provider shares. */
@NullMarked
package dev.portico.routing;

import org.jspecify.annotations.NullMarked;
