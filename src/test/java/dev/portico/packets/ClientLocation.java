package dev.portico.packets;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Who sends and who answers. {@link Testbed} shows how they are connected. */
enum ClientLocation {
  /** Pods on the node under test. */
  LOCAL1("198.19.1.2", "2001:db8:a1::2"),
  LOCAL2("198.19.1.3", "2001:db8:a1::3"),
  /** A pod on that node that is never an endpoint. */
  POD("198.19.1.130", "2001:db8:a1:0:1::2"),
  /** Pods on another node. */
  REMOTE1("198.19.2.2", "2001:db8:a2::2"),
  REMOTE2("198.19.2.3", "2001:db8:a2::3"),
  /** The node's primary address, which a host-network pod has too. */
  HOST("192.0.2.11", "2001:db8:1::11"),
  /** The node, from an address that masquerading never chooses. */
  NODE("198.51.100.1", "2001:db8:2::1"),
  /** Two machines outside the cluster. */
  CLIENT("192.0.2.50", "2001:db8:1::50"),
  STRANGER("192.0.2.60", "2001:db8:1::60"),
  /** The node, from its loopback address. */
  LOOPBACK("127.0.0.1", "::1");

  private final String four;
  private final String six;

  ClientLocation(String four, String six) {
    this.four = four;
    this.six = six;
  }

  static Optional<ClientLocation> at(InetAddress address) {
    return Stream.of(values()).filter(place -> place.has(address)).findFirst();
  }

  String address(TestFamily family) {
    return family.choose(four, six);
  }

  boolean has(InetAddress address) {
    return Stream.of(four, six)
        .anyMatch(each -> new InetSocketAddress(each, 0).getAddress().equals(address));
  }

  boolean isRemote() {
    return this == REMOTE1 || this == REMOTE2;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
