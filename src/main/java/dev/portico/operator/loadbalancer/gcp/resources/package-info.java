/** Decides which Config Connector objects a load balancer needs, and in which order. Pure. */
@NullMarked
package dev.portico.operator.loadbalancer.gcp.resources;

import org.jspecify.annotations.NullMarked;
