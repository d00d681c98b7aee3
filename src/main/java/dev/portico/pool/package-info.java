/**
 * The active address pools, and the rules for which external IPs are served. The operator and the
 * agents share this code because they must agree on both. Nothing here does I/O.
 */
@NullMarked
package dev.portico.pool;

import org.jspecify.annotations.NullMarked;
