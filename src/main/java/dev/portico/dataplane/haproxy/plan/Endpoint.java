package dev.portico.dataplane.haproxy.plan;

import dev.portico.routing.Cidr;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Optional;

/** An address and port that requests are sent to. */
public record Endpoint(InetAddress address, int port) implements Comparable<Endpoint> {

  /** Empty for what would reach the proxy's own pod, or the metadata service of its node. */
  public static Optional<Endpoint> ifAllowed(InetAddress address, int port) {
    boolean forbidden =
        address.isLoopbackAddress()
            || address.isLinkLocalAddress()
            || address.isAnyLocalAddress()
            || address.isMulticastAddress();
    return forbidden || port < 1 || port > 65535
        ? Optional.empty()
        : Optional.of(new Endpoint(address, port));
  }

  /** By way of its bytes, which drops an IPv6 scope. */
  String host() {
    return Cidr.addressOf(address.getAddress()).getHostAddress();
  }

  @Override
  public int compareTo(Endpoint other) {
    return toString().compareTo(other.toString());
  }

  @Override
  public String toString() {
    return (address instanceof Inet6Address ? "[" + host() + "]" : host()) + ":" + port;
  }
}
