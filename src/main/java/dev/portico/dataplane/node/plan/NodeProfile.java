package dev.portico.dataplane.node.plan;

import dev.portico.api.Names;
import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAddress;
import io.fabric8.kubernetes.api.model.NodeSpec;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Everything about one node that bears on its rules.
 *
 * @param zone empty if it has none
 * @param primaryIps at most one of each family
 * @param podRanges the sources that are pods; without one, a family cannot tell pods from others
 * @param nodePortRanges node ports answer on the local addresses in these, but never on loopback
 */
public record NodeProfile(
    String name,
    Mode mode,
    String zone,
    List<Ip> primaryIps,
    List<Cidr> podRanges,
    boolean masqueradeAll,
    List<Cidr> nodePortRanges) {

  /** The Node may not have registered yet. */
  public static NodeProfile of(String name, Optional<Node> node, ProxySettings settings) {
    List<Ip> primaryIps = node.map(NodeProfile::primaryIps).orElse(List.of());
    List<Cidr> nodePortRanges = new ArrayList<>(settings.nodePortRanges());
    if (settings.nodePortsOnPrimary()) {
      primaryIps.forEach(ip -> nodePortRanges.add(ip.alone()));
    } else if (nodePortRanges.isEmpty()) {
      Stream.of(Family.values()).forEach(family -> nodePortRanges.add(family.everything()));
    }
    return new NodeProfile(
        name,
        settings.mode(),
        node.map(it -> it.getMetadata().getLabels().get(Names.ZONE_LABEL)).orElse(""),
        primaryIps,
        settings.podRanges().isEmpty() ? podRanges(node) : settings.podRanges(),
        settings.masqueradeAll(),
        List.copyOf(nodePortRanges));
  }

  public boolean hasNodePortsOn(InetAddress local) {
    return !local.isLoopbackAddress()
        && nodePortRanges.stream().anyMatch(range -> range.contains(local));
  }

  private static List<Cidr> podRanges(Optional<Node> node) {
    return node.map(Node::getSpec).map(NodeSpec::getPodCIDRs).orElse(List.of()).stream()
        .flatMap(text -> Cidr.parse(text).ifValid().stream())
        .toList();
  }

  private static List<Ip> primaryIps(Node node) {
    List<NodeAddress> addresses =
        node.getStatus() == null ? List.of() : node.getStatus().getAddresses();
    Map<Family, Ip> first = new EnumMap<>(Family.class);
    for (String type : List.of("InternalIP", "ExternalIP")) {
      addresses.stream()
          .filter(address -> type.equals(address.getType()))
          .flatMap(address -> Ip.parse(address.getAddress()).stream())
          .forEach(ip -> first.putIfAbsent(ip.family(), ip));
    }
    return List.copyOf(first.values());
  }
}
