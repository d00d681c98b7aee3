/**
 * portico haproxy, the program in each HAProxy pod: it watches the cluster, keeps HAProxy current,
 * and reports what it serves.
 */
@NullMarked
package dev.portico.proxy;

import org.jspecify.annotations.NullMarked;
