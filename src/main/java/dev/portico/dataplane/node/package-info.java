/** What runs on every node. This package holds what its parts share; {@code agent} joins them. */
@NullMarked
package dev.portico.dataplane.node;

import org.jspecify.annotations.NullMarked;
