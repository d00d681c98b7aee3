/** From a LoadBalancerClass to its LoadBalancers. Pure. */
@NullMarked
package dev.portico.operator.loadbalancer.classes;

import org.jspecify.annotations.NullMarked;
