package dev.portico.agent.services;

import dev.portico.api.NodeAgentSpec;
import dev.portico.api.StoredNames;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAddress;
import io.fabric8.kubernetes.api.model.NodeSpec;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Everything about one node that affects its rules.
 *
 * @param zone empty if it has none
 * @param primaryIps at most one of each family
 * @param podRanges the sources that are pods; without one, a family cannot tell pods from others
 * @param nodePortRanges node ports answer on the local addresses in these, but never on loopback
 */
public record NodeProfile(
    String name,
    NodeAgentSpec.Mode mode,
    String zone,
    List<IpAddress> primaryIps,
    List<Cidr> podRanges,
    boolean masqueradeAll,
    List<Cidr> nodePortRanges) {

  /** The Node may not have registered yet. */
  public static NodeProfile of(String name, Optional<Node> node, ServiceProxySettings settings) {
    List<IpAddress> primaryIps = node.map(NodeProfile::primaryIps).orElse(List.of());
    List<Cidr> nodePortRanges = new ArrayList<>(settings.nodePortRanges());
    if (settings.nodePortsOnPrimary()) {
      primaryIps.forEach(ip -> nodePortRanges.add(ip.toCidr()));
    } else if (nodePortRanges.isEmpty()) {
      Stream.of(IpFamily.values()).forEach(family -> nodePortRanges.add(family.everything()));
    }
    return new NodeProfile(
        name,
        settings.mode(),
        node.map(it -> it.getMetadata().getLabels().get(StoredNames.ZONE_LABEL)).orElse(""),
        primaryIps,
        settings.podRanges().isEmpty() ? podRanges(node) : settings.podRanges(),
        settings.masqueradeAll(),
        List.copyOf(nodePortRanges));
  }

  public NodeProfile withPodRanges(List<Cidr> ranges) {
    return new NodeProfile(name, mode, zone, primaryIps, ranges, masqueradeAll, nodePortRanges);
  }

  public boolean hasNodePortsOn(IpAddress local) {
    return !local.isLoopback() && nodePortRanges.stream().anyMatch(range -> range.contains(local));
  }

  private static List<Cidr> podRanges(Optional<Node> node) {
    return Cidr.parseAll(node.map(Node::getSpec).map(NodeSpec::getPodCIDRs).orElse(List.of()));
  }

  private static List<IpAddress> primaryIps(Node node) {
    List<NodeAddress> addresses =
        node.getStatus() == null ? List.of() : node.getStatus().getAddresses();
    Map<IpFamily, IpAddress> first = new EnumMap<>(IpFamily.class);
    for (String type : List.of("InternalIP", "ExternalIP")) {
      addresses.stream()
          .filter(address -> type.equals(address.getType()))
          .flatMap(address -> IpAddress.parse(address.getAddress()).stream())
          .forEach(ip -> first.putIfAbsent(ip.family(), ip));
    }
    return List.copyOf(first.values());
  }
}
