/** The provider that runs HAProxy pods in the operator's namespace. */
@NullMarked
package dev.portico.balancer.haproxy;

import org.jspecify.annotations.NullMarked;
