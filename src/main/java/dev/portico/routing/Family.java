package dev.portico.routing;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Collection;
import java.util.List;

/** An IP family. Each has its own addresses and rules, and nothing translates between them. */
public enum Family {
  IPV4("IPv4", "0.0.0.0/0"),
  IPV6("IPv6", "::/0");

  private final String apiName;
  private final String everything;

  Family(String apiName, String everything) {
    this.apiName = apiName;
    this.everything = everything;
  }

  public static Family of(InetAddress address) {
    return address instanceof Inet4Address ? IPV4 : IPV6;
  }

  public int bits() {
    return this == IPV4 ? 32 : 128;
  }

  public Cidr everything() {
    return Cidr.parse(everything).ifValid().orElseThrow();
  }

  /** Those of the ranges that are of this family, sorted. */
  public List<Cidr> among(Collection<Cidr> ranges) {
    return ranges.stream()
        .filter(range -> of(range.network()) == this)
        .distinct()
        .sorted()
        .toList();
  }

  /** As Kubernetes spells it. */
  @Override
  public String toString() {
    return apiName;
  }
}
