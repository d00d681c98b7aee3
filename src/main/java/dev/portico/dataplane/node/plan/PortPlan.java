package dev.portico.dataplane.node.plan;

import dev.portico.api.ObjectKey;
import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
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
    Ip clusterIp,
    boolean internalLocal,
    External external,
    int affinitySeconds,
    Choice endpoints) {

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
      List<Ip> externalIps,
      List<Ip> loadBalancerIps,
      Optional<List<Cidr>> allowedSources,
      int nodePort,
      int healthCheckNodePort,
      boolean local) {

    /** The number of addresses, with the node port as one. */
    public int count() {
      return externalIps.size() + loadBalancerIps.size() + (nodePort == 0 ? 0 : 1);
    }
  }

  public Family family() {
    return clusterIp.family();
  }

  /** Such as {@code shop/web:http}. */
  public String title() {
    return name.isEmpty() ? service.toString() : service + ":" + name;
  }
}
