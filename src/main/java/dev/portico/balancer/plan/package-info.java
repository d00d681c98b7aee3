/** From a LoadBalancerClass to its LoadBalancers. Pure. */
@NullMarked
package dev.portico.balancer.plan;

import org.jspecify.annotations.NullMarked;
