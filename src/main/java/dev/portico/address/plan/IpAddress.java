package dev.portico.address.plan;

import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An IPv4 or IPv6 address as a number. IPv4 sorts first. Its text is the canonical one. */
public record IpAddress(Family family, BigInteger value) implements Comparable<IpAddress> {
  private static final Comparator<IpAddress> ORDER =
      Comparator.comparing(IpAddress::family).thenComparing(IpAddress::value);

  public IpAddress {
    if (value.signum() < 0 || value.bitLength() > family.bits()) {
      throw new IllegalArgumentException("Not an " + family + " address: " + value);
    }
  }

  public static IpAddress of(InetAddress address) {
    return new IpAddress(Family.of(address), new BigInteger(1, address.getAddress()));
  }

  /** An address literal. Never asks DNS. */
  public static Optional<IpAddress> parse(@Nullable String text) {
    return Optional.ofNullable(text).flatMap(Cidr::address).map(IpAddress::of);
  }

  public InetAddress toInetAddress() {
    return Cidr.address(toString()).orElseThrow();
  }

  IpAddress plus(long offset) {
    return new IpAddress(family, value.add(BigInteger.valueOf(offset)));
  }

  @Override
  public int compareTo(IpAddress other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return family == Family.IPV4
        ? part(24, 0xff) + "." + part(16, 0xff) + "." + part(8, 0xff) + "." + part(0, 0xff)
        : Ipv6Text.of(group -> part(112 - 16 * group, 0xffff));
  }

  private int part(int shift, int mask) {
    return value.shiftRight(shift).intValue() & mask;
  }
}
