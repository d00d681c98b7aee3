package dev.portico.agent.services;

import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;

/** Which entries of {@code spec.externalIPs} may be served. */
@FunctionalInterface
public interface ExternalIpFilter {
  boolean allows(Service service, IpAddress address, ServicePort port);

  /** Whether another Service that shares this load-balancer address holds the port. */
  default boolean isOutranked(Service service, IpAddress address, ServicePort port) {
    return false;
  }
}
