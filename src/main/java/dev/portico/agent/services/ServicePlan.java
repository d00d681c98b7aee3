package dev.portico.agent.services;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.core.Services;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.Protocol;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.ClientIPConfig;
import io.fabric8.kubernetes.api.model.LoadBalancerIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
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

  /** The agent serves the Services labelled for Portico, and in Replace mode kube-proxy's too. */
  public static boolean isServed(Service service, NodeAgentSpec.Mode mode) {
    String proxy = service.getMetadata().getLabels().get(NodeAgentNames.PROXY_NAME_LABEL);
    return proxy == null
        ? mode == NodeAgentSpec.Mode.REPLACE
        : proxy.equals(NodeAgentNames.PROXY_NAME);
  }

  /** The slices are those labelled with the Service's name, in any order. */
  public static ServicePlan of(
      Service service, List<EndpointSlice> slices, NodeProfile node, ExternalIpFilter externalIps) {
    ServiceSpec spec = service.getSpec();
    if (!isServed(service, node.mode()) || "ExternalName".equals(spec.getType())) {
      return NONE;
    }
    List<PortPlan> ports = new ArrayList<>();
    for (IpAddress clusterIp : clusterIps(spec)) {
      IpFamily family = clusterIp.family();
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
                        EndpointSelection.among(
                            CandidateEndpoint.of(slices, family, name, protocol), node)))
            .ifPresent(ports::add);
      }
    }
    return new ServicePlan(List.copyOf(ports));
  }

  public List<PortPlan> ports(IpFamily family) {
    return ports.stream().filter(port -> port.family() == family).toList();
  }

  /** A headless Service has none, since "None" is no address. */
  private static List<IpAddress> clusterIps(ServiceSpec spec) {

    List<String> texts =
        spec.getClusterIPs().isEmpty()
            ? List.of(requireNonNullElse(spec.getClusterIP(), ""))
            : spec.getClusterIPs();
    return IpAddress.parseAll(texts);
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
      Service service,
      ServicePort port,
      IpFamily family,
      NodeProfile node,
      ExternalIpFilter policy) {
    ServiceSpec spec = service.getSpec();
    Set<IpAddress> balancerIps = new TreeSet<>();
    for (LoadBalancerIngress ingress : Services.ingress(service)) {
      IpAddress.parse(ingress.getIp())
          .filter(ip -> ip.family() == family && !"Proxy".equals(ingress.getIpMode()))
          .filter(ip -> !policy.isOutranked(service, ip, port))
          .ifPresent(balancerIps::add);
    }
    Set<IpAddress> externalIps = new TreeSet<>();
    for (String text : spec.getExternalIPs()) {
      // As an external IP, a load-balancer IP would escape its source ranges.
      IpAddress.parse(text)
          .filter(ip -> ip.family() == family && !balancerIps.contains(ip))
          .filter(ip -> policy.allows(service, ip, port))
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

  private static Optional<List<Cidr>> allowedSources(
      ServiceSpec spec, IpFamily family, Set<IpAddress> balancerIps, NodeProfile node) {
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
    // A node that holds the load-balancer IP uses it as the source of its own connections to that
    // IP.
    if (node.primaryIps().stream()
        .filter(ip -> ip.family() == family)
        .anyMatch(ip -> ranges.stream().anyMatch(range -> range.contains(ip)))) {
      balancerIps.forEach(ip -> ranges.add(ip.toCidr()));
    }
    return Optional.of(family.among(ranges));
  }
}
