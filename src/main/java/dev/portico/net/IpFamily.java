package dev.portico.net;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** An IP family. Each has its own addresses and rules, and nothing translates between them. */
public enum IpFamily {
  IPV4,
  IPV6;

  public int bits() {
    return this == IPV4 ? 32 : 128;
  }

  public Cidr everything() {
    return new Cidr(new IpAddress(this, 0, 0), 0);
  }

  /** Those of the ranges that are of this family, sorted. */
  public List<Cidr> among(Collection<Cidr> ranges) {
    return ranges.stream().filter(range -> range.family() == this).distinct().sorted().toList();
  }

  public Optional<IpAddress> firstOf(List<IpAddress> addresses) {
    return addresses.stream().filter(address -> address.family() == this).findFirst();
  }

  /** As Kubernetes spells it. */
  @Override
  public String toString() {
    return this == IPV4 ? "IPv4" : "IPv6";
  }
}
