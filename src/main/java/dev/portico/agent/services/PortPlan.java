package dev.portico.agent.services;

import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.Protocol;
import dev.portico.problem.ObjectKey;
import java.util.List;
import java.util.Optional;

/**
 * One port of a Service in one family.
 *
 * @param name empty for a Service's only port
 * @param affinitySeconds zero without session affinity
 */
public record PortPlan(
    ObjectKey service,
    String name,
    Protocol protocol,
    int port,
    IpAddress clusterIp,
    boolean internalLocal,
    External external,
    int affinitySeconds,
    EndpointSelection endpoints) {

  /**
   * How the port is reached from outside the cluster.
   *
   * @param allowedSources who may reach the load-balancer IPs: anyone if absent, and nobody if the
   *     list is empty
   * @param nodePort zero for none
   * @param healthCheckNodePort zero for none
   * @param local whether the external traffic policy is Local
   */
  public record External(
      List<IpAddress> externalIps,
      List<IpAddress> loadBalancerIps,
      Optional<List<Cidr>> allowedSources,
      int nodePort,
      int healthCheckNodePort,
      boolean local) {

    /** The number of addresses, with the node port as one. */
    public int count() {
      return externalIps.size() + loadBalancerIps.size() + (nodePort == 0 ? 0 : 1);
    }
  }

  public IpFamily family() {
    return clusterIp.family();
  }

  /** Such as {@code shop/web:http}. */
  public String title() {
    return name.isEmpty() ? service.toString() : service + ":" + name;
  }
}
