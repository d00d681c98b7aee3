/** LoadBalancers: which ones exist, their life cycle, and the seam to the providers. */
@NullMarked
package dev.portico.operator.loadbalancer;

import org.jspecify.annotations.NullMarked;
