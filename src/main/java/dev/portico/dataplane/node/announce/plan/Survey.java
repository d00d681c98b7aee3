package dev.portico.dataplane.node.announce.plan;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
import java.net.InetAddress;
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

/**
 * A node's interfaces and addresses, as {@code ip} shows them.
 *
 * @param segments the routes that need no gateway
 * @param placed the addresses that Portico has added
 * @param nodeAddresses all others, on interfaces that speak ARP
 */
public record Survey(
    Map<String, Link> links,
    List<Segment> segments,
    List<Placed> placed,
    Set<InetAddress> nodeAddresses,
    Set<Mac> macs) {
  /** Marks an address as Portico's. Without a prefix route, a metric has no other effect. */
  private static final int MARK = 28783;

  private static final long FOREVER = 0xFFFF_FFFFL;

  /** How long the kernel keeps an address that another node could take, if no agent renews it. */
  private static final int LIFETIME_SECONDS = 120;

  private static final int RENEW_BELOW_SECONDS = 100;

  public record Segment(Cidr range, Link link) {}

  public record Placed(Placement placement, long secondsLeft) {}

  /** A mortal address expires when its agent stays away, so that stale rules do not keep it. */
  public record Placement(InetAddress address, String device, boolean mortal) {
    private String target() {
      return "%s dev %s".formatted(new Cidr(address, Family.of(address).bits()), device);
    }

    /** Being deprecated and in no subnet keeps it from being chosen as a source address. */
    private String replace() {
      return "address replace %s metric %s noprefixroute%s valid_lft %s preferred_lft 0"
          .formatted(
              target(),
              MARK,
              Family.of(address) == Family.IPV6 ? " nodad" : "",
              mortal ? LIFETIME_SECONDS : "forever");
    }
  }

  /** From the output of {@code ip -json address show} and of {@code route show}. */
  public static Survey of(JsonNode interfaces, List<JsonNode> routes) {
    Map<String, Link> links = new HashMap<>();
    List<Placed> placed = new ArrayList<>();
    Set<InetAddress> nodeAddresses = new HashSet<>();
    Set<Mac> macs = new HashSet<>();
    for (JsonNode each : interfaces) {
      String name = each.path("ifname").asText();
      Set<String> flags = new HashSet<>();
      each.path("flags").forEach(flag -> flags.add(flag.asText()));
      Optional<Mac> mac = Mac.parse(each.path("address").asText());
      mac.ifPresent(macs::add);
      if (flags.contains("NOARP")) {
        continue;
      }
      if (mac.isPresent() && flags.containsAll(List.of("BROADCAST", "UP", "LOWER_UP"))) {
        links.put(name, new Link(name, each.path("ifindex").asInt(), mac.get()));
      }
      for (JsonNode info : each.path("addr_info")) {
        Optional<InetAddress> address = Cidr.address(info.path("local").asText());
        long left = info.path("valid_life_time").asLong();
        if (info.path("metric").asInt() == MARK) {
          address.ifPresent(
              ours -> placed.add(new Placed(new Placement(ours, name, left != FOREVER), left)));
        } else {
          address.ifPresent(nodeAddresses::add);
        }
      }
    }
    return new Survey(links, segments(routes, links), placed, nodeAddresses, macs);
  }

  /**
   * The interface on the address's segment: that of the most specific route. A pool that names
   * interfaces limits the choice to them, and vouches for them where there is no such route.
   */
  public Optional<Link> linkTo(InetAddress address, List<String> named) {
    return segments.stream()
        .filter(segment -> named.isEmpty() || named.contains(segment.link().name()))
        .filter(segment -> segment.range().contains(address))
        .max(Comparator.comparingInt(segment -> segment.range().bits()))
        .map(Segment::link)
        .or(() -> named.stream().filter(links::containsKey).findFirst().map(links::get));
  }

  public Set<InetAddress> held() {
    return placed.stream().map(each -> each.placement().address()).collect(Collectors.toSet());
  }

  /** The lines for {@code ip -batch} that leave exactly these addresses. */
  public List<String> changesTo(Collection<Placement> wanted) {
    Set<String> targets = wanted.stream().map(Placement::target).collect(Collectors.toSet());
    Set<Placement> fresh =
        placed.stream()
            .filter(each -> each.secondsLeft() >= RENEW_BELOW_SECONDS)
            .map(Placed::placement)
            .collect(Collectors.toSet());
    return Stream.concat(
            wanted.stream().filter(each -> !fresh.contains(each)).map(Placement::replace).sorted(),
            placed.stream()
                .map(each -> each.placement().target())
                .filter(target -> !targets.contains(target))
                .map(target -> "address delete " + target))
        .toList();
  }

  private static List<Segment> segments(List<JsonNode> routes, Map<String, Link> links) {
    List<Segment> segments = new ArrayList<>();
    for (JsonNode route : routes) {
      Link link = links.get(route.path("dev").asText());
      if (link != null && !route.has("gateway") && !route.has("via") && !route.has("type")) {
        Cidr.parse(route.path("dst").asText())
            .ifValid()
            .ifPresent(range -> segments.add(new Segment(range, link)));
      }
    }
    return segments;
  }
}
