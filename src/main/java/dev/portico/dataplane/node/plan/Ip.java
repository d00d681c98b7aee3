package dev.portico.dataplane.node.plan;

import dev.portico.routing.Cidr;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.StringJoiner;

/** An IP address, as its 8 or 32 hexadecimal digits. A network is a prefix of them. */
public record Ip(String digits) implements Comparable<Ip> {
  private static final int GROUPS = 8;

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
    try {
      return InetAddress.getByAddress(HexFormat.of().parseHex(digits));
    } catch (UnknownHostException e) {
      throw new IllegalStateException("The digits came from an address", e);
    }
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
    int gapStart = 0;
    int gapLength = 0;
    int run = 0;
    for (int group = 0; group < GROUPS; group++) {
      run = number(group * 4, 4) == 0 ? run + 1 : 0;
      if (run > gapLength) {
        gapLength = run;
        gapStart = group + 1 - run;
      }
    }
    if (gapLength < 2) {
      return groups(0, GROUPS);
    }
    if (gapStart == 0 && gapLength == 6) {
      return "::" + dotted(24);
    }
    return groups(0, gapStart) + "::" + groups(gapStart + gapLength, GROUPS);
  }

  private String groups(int from, int to) {
    StringJoiner text = new StringJoiner(":");
    for (int group = from; group < to; group++) {
      text.add(Integer.toHexString(number(group * 4, 4)));
    }
    return text.toString();
  }

  private int number(int from, int length) {
    return HexFormat.fromHexDigits(digits, from, from + length);
  }
}
