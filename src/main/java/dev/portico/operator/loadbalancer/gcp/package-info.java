/** Google Cloud load balancers, as Config Connector objects. It calls no cloud API. */
@NullMarked
package dev.portico.operator.loadbalancer.gcp;

import org.jspecify.annotations.NullMarked;
