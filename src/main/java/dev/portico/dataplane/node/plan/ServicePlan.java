package dev.portico.dataplane.node.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ObjectKey;
import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
import io.fabric8.kubernetes.api.model.ClientIPConfig;
import io.fabric8.kubernetes.api.model.LoadBalancerIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import io.fabric8.kubernetes.api.model.SessionAffinityConfig;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** What one node does with one Service. It has no ports if the node leaves the Service alone. */
public record ServicePlan(List<PortPlan> ports) {
  public static final ServicePlan NONE = new ServicePlan(List.of());

  private static final String LOCAL = "Local";
  private static final int DEFAULT_AFFINITY_SECONDS = 10_800;

  /** The slices are those labelled with the Service's name, in any order. */
  public static ServicePlan of(
      Service service, List<EndpointSlice> slices, NodeProfile node, ExternalIps externalIps) {
    ServiceSpec spec = service.getSpec();
    if (!node.mode().serves(service) || "ExternalName".equals(spec.getType())) {
      return NONE;
    }
    List<PortPlan> ports = new ArrayList<>();
    for (Ip clusterIp : clusterIps(spec)) {
      Family family = clusterIp.family();
      for (ServicePort port : spec.getPorts()) {
        String name = requireNonNullElse(port.getName(), "");
        Protocol.parse(port.getProtocol())
            .map(
                protocol ->
                    new PortPlan(
                        ObjectKey.of(service),
                        name,
                        protocol,
                        port.getPort(),
                        clusterIp,
                        LOCAL.equals(spec.getInternalTrafficPolicy()),
                        external(service, port, family, node, externalIps),
                        affinitySeconds(spec),
                        Choice.among(Candidate.of(slices, family, name, protocol), node)))
            .ifPresent(ports::add);
      }
    }
    return new ServicePlan(List.copyOf(ports));
  }

  public List<PortPlan> ports(Family family) {
    List<PortPlan> those = new ArrayList<>(ports);
    those.removeIf(port -> port.family() != family);
    return those;
  }

  /** A headless Service has none, since "None" is no address. */
  private static List<Ip> clusterIps(ServiceSpec spec) {
    List<Ip> ips = new ArrayList<>();
    List<String> texts =
        spec.getClusterIPs().isEmpty()
            ? List.of(requireNonNullElse(spec.getClusterIP(), ""))
            : spec.getClusterIPs();
    texts.forEach(text -> Ip.parse(text).ifPresent(ips::add));
    return ips;
  }

  private static int affinitySeconds(ServiceSpec spec) {
    if (!"ClientIP".equals(spec.getSessionAffinity())) {
      return 0;
    }
    return Optional.ofNullable(spec.getSessionAffinityConfig())
        .map(SessionAffinityConfig::getClientIP)
        .map(ClientIPConfig::getTimeoutSeconds)
        .orElse(DEFAULT_AFFINITY_SECONDS);
  }

  private static PortPlan.External external(
      Service service, ServicePort port, Family family, NodeProfile node, ExternalIps policy) {
    ServiceSpec spec = service.getSpec();
    Set<Ip> balancerIps = new TreeSet<>();
    for (LoadBalancerIngress ingress : ingresses(service)) {
      if (ingress.getIp() != null && !"Proxy".equals(ingress.getIpMode())) {
        Ip.parse(ingress.getIp()).filter(ip -> ip.family() == family).ifPresent(balancerIps::add);
      }
    }
    Set<Ip> externalIps = new TreeSet<>();
    for (String text : spec.getExternalIPs()) {
      // As an external IP, a load-balancer IP would escape its source ranges.
      Ip.parse(text)
          .filter(ip -> ip.family() == family && !balancerIps.contains(ip))
          .filter(ip -> policy.allows(service, text, port))
          .ifPresent(externalIps::add);
    }
    return new PortPlan.External(
        List.copyOf(externalIps),
        List.copyOf(balancerIps),
        allowedSources(spec, family, balancerIps, node),
        requireNonNullElse(port.getNodePort(), 0),
        requireNonNullElse(spec.getHealthCheckNodePort(), 0),
        LOCAL.equals(spec.getExternalTrafficPolicy()));
  }

  private static List<LoadBalancerIngress> ingresses(Service service) {
    ServiceStatus status = service.getStatus();
    return status == null || status.getLoadBalancer() == null
        ? List.of()
        : status.getLoadBalancer().getIngress();
  }

  private static Optional<List<Cidr>> allowedSources(
      ServiceSpec spec, Family family, Set<Ip> balancerIps, NodeProfile node) {
    if (spec.getLoadBalancerSourceRanges().isEmpty()) {
      return Optional.empty();
    }
    List<Cidr> ranges = new ArrayList<>();
    for (String text : spec.getLoadBalancerSourceRanges()) {
      Cidr.parse(text.strip()).ifValid().ifPresent(ranges::add);
    }
    if (ranges.contains(family.everything())) {
      return Optional.empty();
    }
    // A node that holds the load-balancer IP uses it as the source of its own connections to it.
    if (node.primaryIps().stream()
        .filter(ip -> ip.family() == family)
        .anyMatch(ip -> ranges.stream().anyMatch(range -> range.contains(ip.address())))) {
      balancerIps.forEach(ip -> ranges.add(ip.alone()));
    }
    return Optional.of(family.among(ranges));
  }
}
