/** Decides which Config Connector objects a load balancer needs, and in which order. Pure. */
@NullMarked
package dev.portico.balancer.gcp.plan;

import org.jspecify.annotations.NullMarked;
