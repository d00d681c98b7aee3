package dev.portico.dataplane.node.plan;

import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;

/** Which entries of {@code spec.externalIPs} may be served. */
@FunctionalInterface
public interface ExternalIps {
  ExternalIps ALL = (service, address, port) -> true;
  ExternalIps NONE = (service, address, port) -> false;

  /** The address is spelled as in the Service. */
  boolean allows(Service service, String address, ServicePort port);
}
