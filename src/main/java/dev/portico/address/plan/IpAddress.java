package dev.portico.address.plan;

import dev.portico.routing.Cidr;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An IPv4 or IPv6 address as a number. IPv4 sorts first. Its text is the canonical one. */
public record IpAddress(Family family, BigInteger value) implements Comparable<IpAddress> {
  private static final Comparator<IpAddress> ORDER =
      Comparator.comparing(IpAddress::family).thenComparing(IpAddress::value);
  private static final int GROUPS = 8;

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

  IpAddress plus(long offset) {
    return new IpAddress(family, value.add(BigInteger.valueOf(offset)));
  }

  @Override
  public int compareTo(IpAddress other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return family == Family.IPV4 ? String.join(".", parts(4, 8, 10)) : shortIpv6();
  }

  /** RFC 5952: the first of the longest runs of two or more zero groups is left out. */
  private String shortIpv6() {
    List<String> groups = parts(GROUPS, 16, 16);
    for (int length = GROUPS; length >= 2; length--) {
      int start = Collections.indexOfSubList(groups, Collections.nCopies(length, "0"));
      if (start >= 0) {
        return String.join(":", groups.subList(0, start))
            + "::"
            + String.join(":", groups.subList(start + length, GROUPS));
      }
    }
    return String.join(":", groups);
  }

  private List<String> parts(int count, int bits, int radix) {
    return IntStream.rangeClosed(1, count)
        .map(part -> value.shiftRight((count - part) * bits).intValue() & ((1 << bits) - 1))
        .mapToObj(part -> Integer.toString(part, radix))
        .toList();
  }
}
