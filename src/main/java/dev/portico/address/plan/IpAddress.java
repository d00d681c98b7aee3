package dev.portico.address.plan;

import dev.portico.routing.Cidr;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An IPv4 or IPv6 address as a number. IPv4 sorts first. Its text is the canonical one. */
public record IpAddress(Family family, BigInteger value) implements Comparable<IpAddress> {
  private static final Comparator<IpAddress> ORDER =
      Comparator.comparing(IpAddress::family).thenComparing(IpAddress::value);

  /** Its text is the one in a Service's ipFamilies. */
  public enum Family {
    IPV4("IPv4", 32),
    IPV6("IPv6", 128);

    private final String text;
    private final int bits;

    Family(String text, int bits) {
      this.text = text;
      this.bits = bits;
    }

    public int bits() {
      return bits;
    }

    @Override
    public String toString() {
      return text;
    }
  }

  public IpAddress {
    if (value.signum() < 0 || value.bitLength() > family.bits()) {
      throw new IllegalArgumentException("Not an " + family + " address: " + value);
    }
  }

  public static IpAddress of(InetAddress address) {
    byte[] bytes = address.getAddress();
    return new IpAddress(bytes.length == 4 ? Family.IPV4 : Family.IPV6, new BigInteger(1, bytes));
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
