package dev.portico.routing;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Pattern;

/** A range of IPv4 or IPv6 addresses. Its text holds only hexadecimal digits and {@code .:/}. */
public record Cidr(InetAddress network, int bits) implements Comparable<Cidr> {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
  private static final Pattern IPV6 = Pattern.compile("[0-9a-fA-F]{0,4}:[0-9a-fA-F:.]{1,43}");

  public Cidr {
    byte[] bytes = network.getAddress();
    if (bits < 0 || bits > bytes.length * 8) {
      throw new IllegalArgumentException("Not a prefix length: " + bits);
    }
    for (int bit = bits; bit < bytes.length * 8; bit++) {
      bytes[bit / 8] &= (byte) ~(0x80 >> (bit % 8));
    }
    network = addressOf(bytes);
  }

  /** A bare address is a range of one. */
  public static Parsed<Cidr> parse(String text) {
    String[] parts = text.split("/", 2);
    Optional<InetAddress> address = address(parts[0]);
    if (address.isEmpty()) {
      return new Parsed.Invalid<>("is not an IP address or a CIDR");
    }
    int maxBits = address.get().getAddress().length * 8;
    if (parts.length == 1) {
      return new Parsed.Valid<>(new Cidr(address.get(), maxBits));
    }
    if (!parts[1].matches("\\d{1,3}") || Integer.parseInt(parts[1]) > maxBits) {
      return new Parsed.Invalid<>("does not have a prefix length from 0 to " + maxBits);
    }
    return new Parsed.Valid<>(new Cidr(address.get(), Integer.parseInt(parts[1])));
  }

  /** An address literal. Never asks DNS. */
  public static Optional<InetAddress> address(String text) {
    boolean ipv4 = IPV4.matcher(text).matches();
    if (!ipv4 && !IPV6.matcher(text).matches()) {
      return Optional.empty();
    }
    try {
      // With brackets, the JDK fails on a bad literal instead of looking it up.
      return Optional.of(InetAddress.getByName(ipv4 ? text : "[" + text + "]"));
    } catch (UnknownHostException e) {
      return Optional.empty();
    }
  }

  public static InetAddress addressOf(byte[] bytes) {
    try {
      return InetAddress.getByAddress(bytes);
    } catch (UnknownHostException e) {
      throw new IllegalStateException("An address has 4 or 16 bytes", e);
    }
  }

  public boolean contains(InetAddress address) {
    return address.getAddress().length == network.getAddress().length
        && new Cidr(address, bits).equals(this);
  }

  @Override
  public int compareTo(Cidr other) {
    return toString().compareTo(other.toString());
  }

  @Override
  public String toString() {
    return network.getHostAddress() + "/" + bits;
  }
}
