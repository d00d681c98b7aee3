package dev.portico.agent.layer2.election;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.net.AddressSet;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.MacAddress;
import dev.portico.pool.NodeSubnets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * A node's interfaces and addresses, as {@code ip} shows them.
 *
 * @param segments the routes that need no gateway
 * @param subnets of the node's own addresses on the links
 * @param assigned the addresses that Portico has added
 * @param nodeAddresses all others, on interfaces that speak ARP
 */
public record NodeInterfaces(
    Map<String, EthernetLink> links,
    List<Segment> segments,
    Set<Cidr> subnets,
    List<AssignedAddress> assigned,
    Set<IpAddress> nodeAddresses,
    Set<MacAddress> macs) {
  /** Marks an address as Portico's. Without a prefix route, a metric has no other effect. */
  private static final int MARK = 28783;

  private static final long FOREVER = 0xFFFF_FFFFL;

  /** How long the kernel keeps an address that another node could take, if no agent renews it. */
  private static final int LIFETIME_SECONDS = 120;

  private static final int RENEW_BELOW_SECONDS = 100;

  public record Segment(Cidr range, EthernetLink link) {}

  public record AssignedAddress(Placement placement, long secondsLeft) {}

  /**
   * An address on an interface. One that expires is removed by the kernel if the agent stays away,
   * so that a node with stale rules does not keep it.
   */
  public record Placement(IpAddress address, String device, boolean expires) {
    private String target() {
      return address.toCidr() + " dev " + device;
    }

    /** Deprecated and in no subnet, so that the kernel never picks it as a source address. */
    private String replace() {
      return "address replace %s metric %s noprefixroute%s valid_lft %s preferred_lft 0"
          .formatted(
              target(),
              MARK,
              address.family() == IpFamily.IPV6 ? " nodad" : "",
              expires ? LIFETIME_SECONDS : "forever");
    }
  }

  /** From the output of {@code ip -json address show} and of {@code route show}. */
  public static NodeInterfaces of(JsonNode interfaces, List<JsonNode> routes) {
    Map<String, EthernetLink> links = new HashMap<>();
    List<AssignedAddress> placed = new ArrayList<>();
    Set<IpAddress> nodeAddresses = new HashSet<>();
    Set<Cidr> subnets = new HashSet<>();
    Set<MacAddress> macs = new HashSet<>();
    for (JsonNode each : interfaces) {
      String name = each.path("ifname").asText();
      Set<String> flags = new HashSet<>();
      each.path("flags").forEach(flag -> flags.add(flag.asText()));
      Optional<MacAddress> mac = MacAddress.parse(each.path("address").asText());
      mac.ifPresent(macs::add);
      if (flags.contains("NOARP")) {
        continue;
      }
      if (mac.isPresent() && flags.containsAll(List.of("BROADCAST", "UP", "LOWER_UP"))) {
        links.put(
            name, new EthernetLink(name, each.path("ifindex").asInt(), mac.get(), ipv6(each)));
      }
      for (JsonNode info : each.path("addr_info")) {
        Optional<IpAddress> address = IpAddress.parse(info.path("local").asText());
        long left = info.path("valid_life_time").asLong();
        if (info.path("metric").asInt() == MARK) {
          address.ifPresent(
              ours ->
                  placed.add(
                      new AssignedAddress(new Placement(ours, name, left != FOREVER), left)));
        } else {
          address.ifPresent(nodeAddresses::add);
          address
              .filter(own -> links.containsKey(name) && info.has("prefixlen"))
              .ifPresent(own -> subnets.add(new Cidr(own, info.path("prefixlen").asInt())));
        }
      }
    }
    return new NodeInterfaces(links, segments(routes, links), subnets, placed, nodeAddresses, macs);
  }

  /**
   * The interface with the most specific on-link route to the address. If the pool names
   * interfaces, only those count, and the first that is up is used when no route matches. Empty for
   * a subnet's broadcast address.
   */
  public Optional<EthernetLink> linkTo(IpAddress address, List<String> named) {
    if (subnets.stream()
        .filter(subnet -> subnet.contains(address))
        .anyMatch(subnet -> NodeSubnets.broadcastOf(subnet).equals(Optional.of(address)))) {
      return Optional.empty();
    }
    return segments.stream()
        .filter(segment -> named.isEmpty() || named.contains(segment.link().name()))
        .filter(segment -> segment.range().contains(address))
        .max(Comparator.comparingInt(segment -> segment.range().bits()))
        .map(Segment::link)
        .or(() -> named.stream().filter(links::containsKey).findFirst().map(links::get));
  }

  /** The subnets whose network or broadcast address is among these. */
  public Set<Cidr> subnetsWithReservedAddressIn(AddressSet addresses) {
    return subnets.stream()
        .filter(subnet -> NodeSubnets.reservedIn(subnet).stream().anyMatch(addresses::contains))
        .collect(Collectors.toUnmodifiableSet());
  }

  public Set<IpAddress> held() {
    return assigned.stream().map(each -> each.placement().address()).collect(Collectors.toSet());
  }

  /** The lines for {@code ip -batch} that leave exactly these addresses. */
  public List<String> changesTo(Collection<Placement> wanted) {
    Set<String> targets = wanted.stream().map(Placement::target).collect(Collectors.toSet());
    Set<Placement> fresh =
        assigned.stream()
            .filter(each -> each.secondsLeft() >= RENEW_BELOW_SECONDS)
            .map(AssignedAddress::placement)
            .collect(Collectors.toSet());
    return Stream.concat(
            wanted.stream().filter(each -> !fresh.contains(each)).map(Placement::replace).sorted(),
            assigned.stream()
                .map(each -> each.placement().target())
                .filter(target -> !targets.contains(target))
                .map(target -> "address delete " + target))
        .toList();
  }

  private static Optional<IpAddress> ipv6(JsonNode link) {
    return StreamSupport.stream(link.path("addr_info").spliterator(), false)
        .filter(info -> info.path("metric").asInt() != MARK && !info.path("dadfailed").asBoolean())
        .flatMap(info -> IpAddress.parse(info.path("local").asText()).stream())
        .filter(address -> address.family() == IpFamily.IPV6)
        .max(Comparator.comparing(IpAddress::isLinkLocal));
  }

  private static List<Segment> segments(List<JsonNode> routes, Map<String, EthernetLink> links) {
    List<Segment> segments = new ArrayList<>();
    for (JsonNode route : routes) {
      EthernetLink link = links.get(route.path("dev").asText());
      if (link != null && !route.has("gateway") && !route.has("via") && !route.has("type")) {
        Cidr.parse(route.path("dst").asText())
            .ifValid()
            .ifPresent(range -> segments.add(new Segment(range, link)));
      }
    }
    return segments;
  }
}
