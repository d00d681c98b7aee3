/** LoadBalancers: which ones exist, their life cycle, and the seam to the providers. */
@NullMarked
package dev.portico.balancer;

import org.jspecify.annotations.NullMarked;
