package dev.portico.dataplane.node.plan;

import dev.portico.address.plan.Ipv6Text;
import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.Optional;

/**
 * An IP address, as its 8 or 32 hexadecimal digits. A network is a prefix of them, which suits the
 * rules' trees. Pools count and subtract addresses, and have {@code IpAddress} for that.
 */
public record Ip(String digits) implements Comparable<Ip> {
  private static final String FIRST_96_BITS_CLEAR = "0".repeat(24);

  public static Optional<Ip> parse(String text) {
    return Cidr.address(text).map(Ip::of);
  }

  public static Ip of(InetAddress address) {
    return new Ip(HexFormat.of().formatHex(address.getAddress()));
  }

  public Family family() {
    return digits.length() * 4 == Family.IPV4.bits() ? Family.IPV4 : Family.IPV6;
  }

  public InetAddress address() {
    return Cidr.addressOf(HexFormat.of().parseHex(digits));
  }

  /** The range that holds only this address. */
  public Cidr alone() {
    return new Cidr(address(), family().bits());
  }

  @Override
  public int compareTo(Ip other) {
    return digits.compareTo(other.digits);
  }

  /** As the C library prints it, and so as iptables does. */
  @Override
  public String toString() {
    return family() == Family.IPV4 ? dotted(0) : colons();
  }

  private String dotted(int from) {
    StringBuilder text = new StringBuilder().append(number(from, 2));
    for (int at = from + 2; at < digits.length(); at += 2) {
      text.append('.').append(number(at, 2));
    }
    return text.toString();
  }

  private String colons() {
    return digits.startsWith(FIRST_96_BITS_CLEAR) && number(24, 4) != 0
        ? "::" + dotted(24)
        : Ipv6Text.of(group -> number(group * 4, 4));
  }

  private int number(int from, int length) {
    return HexFormat.fromHexDigits(digits, from, from + length);
  }
}
