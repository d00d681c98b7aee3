package dev.portico.agent.services;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a node's interfaces and routes show of its pods. The kernel has a pod's route before the pod
 * sends a packet, which is sooner than the API server has its address.
 *
 * @param kinds each interface's driver, such as veth, or an empty string
 * @param onLink the routes without a gateway, except those on an interface that also has a gateway
 *     route
 */
public record NodeNetwork(Map<String, String> kinds, Set<IpAddress> addresses, List<Route> onLink) {
  private static final Set<String> POD_LINKS = Set.of("veth", "netkit");

  public record Route(Cidr to, String device) {}

  /** From the output of {@code ip -json -details address show} and of {@code route show}. */
  public static NodeNetwork of(JsonNode interfaces, List<JsonNode> routes) {
    Map<String, String> kinds = new HashMap<>();
    Set<IpAddress> addresses = new HashSet<>();
    for (JsonNode each : interfaces) {
      kinds.put(each.path("ifname").asText(), each.at("/linkinfo/info_kind").asText());
      each.path("addr_info")
          .forEach(info -> IpAddress.parse(info.path("local").asText()).ifPresent(addresses::add));
    }
    Set<String> uplinks = new HashSet<>();
    List<Route> onLink = new ArrayList<>();
    for (JsonNode route : routes) {
      // Cilium routes to its pods through an address of the node itself.
      boolean throughItself =
          IpAddress.parse(route.path("gateway").asText()).filter(addresses::contains).isPresent();
      if (!throughItself && (route.has("gateway") || route.has("via") || route.has("nexthops"))) {
        uplinks.addAll(route.findValuesAsText("dev"));
      } else if (!route.has("type")) {
        Cidr.parse(route.path("dst").asText())
            .ifValid()
            .filter(to -> !to.network().isLinkLocal() && !to.network().isMulticast())
            .ifPresent(to -> onLink.add(new Route(to, route.path("dev").asText())));
      }
    }
    onLink.removeIf(route -> uplinks.contains(route.device()));
    return new NodeNetwork(kinds, addresses, onLink);
  }

  /**
   * Whether this node's pods are known to lie in the range. Calico's and Cilium's own allocators,
   * among others, ignore the range that a Node is given.
   *
   * @param endpoints the addresses that EndpointSlices place on this node
   */
  public boolean hasPodsOnlyIn(Cidr range, Collection<IpAddress> endpoints) {
    boolean inUse =
        addresses.stream().anyMatch(range::contains)
            || onLink.stream().anyMatch(route -> range.contains(route.to()));
    return inUse && podsOutside(range, endpoints).isEmpty();
  }

  /** One route to pods outside the range, in the range's family, if there is any. */
  public Optional<Cidr> podsOutside(Cidr range, Collection<IpAddress> endpoints) {
    Set<String> podDevices =
        onLink.stream()
            .filter(route -> range.contains(route.to()))
            .map(Route::device)
            .collect(Collectors.toSet());
    List<IpAddress> strays =
        endpoints.stream()
            .filter(each -> !range.contains(each) && !addresses.contains(each))
            .toList();
    return onLink.stream()
        .filter(route -> route.to().family() == range.family())
        .filter(route -> !range.contains(route.to()) && !addresses.contains(route.to().network()))
        .filter(
            route ->
                podDevices.contains(route.device())
                    || leadsToOnePod(route)
                    || strays.stream().anyMatch(route.to()::contains))
        .map(Route::to)
        .sorted()
        .findFirst();
  }

  public boolean hasInterface(String name) {
    return kinds.containsKey(name);
  }

  private boolean leadsToOnePod(Route route) {
    return route.to().bits() == route.to().family().bits()
        && POD_LINKS.contains(kinds.getOrDefault(route.device(), ""));
  }
}
