/** Google Cloud load balancers, as Config Connector objects. It calls no cloud API. */
@NullMarked
package dev.portico.balancer.gcp;

import org.jspecify.annotations.NullMarked;
