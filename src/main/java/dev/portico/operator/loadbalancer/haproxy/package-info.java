/** The provider that runs HAProxy pods in the operator's namespace. */
@NullMarked
package dev.portico.operator.loadbalancer.haproxy;

import org.jspecify.annotations.NullMarked;
