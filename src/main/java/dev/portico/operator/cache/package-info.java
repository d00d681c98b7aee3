/** The operator's shared caches, and how much of each object they keep. */
@NullMarked
package dev.portico.operator.cache;

import org.jspecify.annotations.NullMarked;
