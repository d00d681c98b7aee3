package dev.portico.pool;

import dev.portico.net.AddressRange;
import dev.portico.net.AddressSet;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The subnets of the nodes' interfaces, as far as agents report them.
 *
 * @param disputed broadcast addresses that some agent treats as host addresses, for example because
 *     its node has the wrong netmask
 */
public record NodeSubnets(Set<Cidr> subnets, Set<IpAddress> disputed) {
  public static final NodeSubnets NONE = new NodeSubnets(Set.of(), Set.of());

  /** In IPv4 the network and broadcast addresses. In IPv6 the routers' anycast address. */
  public static List<IpAddress> reservedIn(Cidr subnet) {
    return isPointToPoint(subnet)
        ? List.of()
        : Stream.concat(Stream.of(subnet.network()), broadcastOf(subnet).stream()).toList();
  }

  public static Optional<IpAddress> broadcastOf(Cidr subnet) {
    return Optional.of(AddressRange.of(subnet).last())
        .filter(last -> last.family() == IpFamily.IPV4 && !isPointToPoint(subnet));
  }

  public AddressSet reserved() {
    return AddressSet.of(subnets.stream().flatMap(each -> reservedIn(each).stream()).toList());
  }

  /** Whether all agents see it as a broadcast address, whose traffic no node can receive. */
  public boolean isBroadcast(IpAddress address) {
    return !disputed.contains(address)
        && subnets.stream().anyMatch(each -> broadcastOf(each).equals(Optional.of(address)));
  }

  public boolean isNetwork(IpAddress address) {
    return subnets.stream()
        .anyMatch(each -> !isPointToPoint(each) && each.network().equals(address));
  }

  /** Describes a reserved address, in words that follow "it is". */
  public Optional<String> describeReserved(IpAddress address) {
    return subnets.stream()
        .filter(each -> reservedIn(each).contains(address))
        .sorted()
        .findFirst()
        .map(
            subnet ->
                "the %s address of the nodes' subnet %s"
                    .formatted(
                        broadcastOf(subnet).equals(Optional.of(address)) ? "broadcast" : "network",
                        subnet));
  }

  /** In a /31 or /127 subnet, both addresses belong to hosts (RFC 3021, RFC 6164). */
  private static boolean isPointToPoint(Cidr subnet) {
    return subnet.bits() >= subnet.family().bits() - 1;
  }
}
