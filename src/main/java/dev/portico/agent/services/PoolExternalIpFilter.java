package dev.portico.agent.services;

import dev.portico.api.NodeAgentSpec;
import dev.portico.net.IpAddress;
import dev.portico.pool.ExternalIpIndex;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;

/** Applies the NodeAgent's externalIPs setting, and asks the index when that setting is Pools. */
public record PoolExternalIpFilter(ExternalIpIndex index, NodeAgentSpec.ExternalIps setting)
    implements ExternalIpFilter {
  @Override
  public boolean allows(Service service, IpAddress address, ServicePort port) {
    return switch (setting) {
      case ALL -> true;
      case NONE -> false;
      case POOLS -> index.isServed(ObjectKey.of(service), address, ServiceAddresses.Port.of(port));
    };
  }

  @Override
  public boolean isOutranked(Service service, IpAddress address, ServicePort port) {
    return index.isOutranked(ObjectKey.of(service), address, ServiceAddresses.Port.of(port));
  }
}
