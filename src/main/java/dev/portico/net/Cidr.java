package dev.portico.net;

import dev.portico.problem.Parsed;
import java.util.List;
import java.util.Optional;

/** A block of IPv4 or IPv6 addresses. Its text holds only hexadecimal digits and {@code .:/}. */
public record Cidr(IpAddress network, int bits) implements Comparable<Cidr> {
  public Cidr {
    if (bits < 0 || bits > network.family().bits()) {
      throw new IllegalArgumentException("Not a prefix length: " + bits);
    }
    network = network.masked(bits);
  }

  /** A bare address is a block of one. */
  public static Parsed<Cidr> parse(String text) {
    String[] parts = text.split("/", 2);
    Optional<IpAddress> address = IpAddress.parse(parts[0]);
    if (address.isEmpty()) {
      return new Parsed.Invalid<>("is not an IP address or a CIDR");
    }
    int maxBits = address.get().family().bits();
    if (parts.length == 1) {
      return new Parsed.Valid<>(address.get().toCidr());
    }
    if (!parts[1].matches("\\d{1,3}") || Integer.parseInt(parts[1]) > maxBits) {
      return new Parsed.Invalid<>("does not have a prefix length from 0 to " + maxBits);
    }
    return new Parsed.Valid<>(new Cidr(address.get(), Integer.parseInt(parts[1])));
  }

  /** Leaves out what is not a CIDR. */
  public static List<Cidr> parseAll(List<String> texts) {
    return texts.stream().flatMap(text -> parse(text).ifValid().stream()).toList();
  }

  public IpFamily family() {
    return network.family();
  }

  public boolean contains(IpAddress address) {
    return address.family() == family() && address.masked(bits).equals(network);
  }

  public boolean contains(Cidr inner) {
    return inner.bits >= bits && contains(inner.network);
  }

  /** By text, which is the order in which lists of ranges are stored. */
  @Override
  public int compareTo(Cidr other) {
    return toString().compareTo(other.toString());
  }

  @Override
  public String toString() {
    return network + "/" + bits;
  }

  /** Whether the whole of each address family is among them. */
  public static boolean holdEveryAddress(List<Cidr> ranges) {
    return ranges.stream().filter(range -> range.bits() == 0).distinct().count() == 2;
  }
}
