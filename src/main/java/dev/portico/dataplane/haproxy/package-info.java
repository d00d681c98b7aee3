/** {@code portico haproxy}: feeds the engine from the cluster, and reports what it serves. */
@NullMarked
package dev.portico.dataplane.haproxy;

import org.jspecify.annotations.NullMarked;
