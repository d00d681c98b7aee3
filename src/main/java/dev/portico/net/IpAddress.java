package dev.portico.net;

import io.netty.util.NetUtil;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An IPv4 or IPv6 address as a 128-bit number. IPv4 sorts first. Unlike {@link InetAddress} it is
 * ordered, has no scope or host name, and prints as Kubernetes and iptables do.
 */
public record IpAddress(IpFamily family, long high, long low) implements Comparable<IpAddress> {
  // The JDK would also take "1.2.3", and leading zeros, which Kubernetes refuses.
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");
  private static final Pattern IPV6 = Pattern.compile("[0-9a-fA-F]{0,4}:[0-9a-fA-F:.]{1,43}");

  public IpAddress {
    if (family == IpFamily.IPV4 && (high != 0 || low >>> 32 != 0)) {
      throw new IllegalArgumentException("An IPv4 address has 32 bits");
    }
  }

  /** From 4 or 16 bytes in network order. */
  public static IpAddress of(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return bytes.length == 4
        ? new IpAddress(IpFamily.IPV4, 0, Integer.toUnsignedLong(buffer.getInt()))
        : new IpAddress(IpFamily.IPV6, buffer.getLong(), buffer.getLong());
  }

  public static IpAddress of(InetAddress address) {
    return of(address.getAddress());
  }

  public static IpAddress of(IpFamily family, BigInteger value) {
    if (value.signum() < 0 || value.bitLength() > family.bits()) {
      throw new IllegalArgumentException("Not an " + family + " address: " + value);
    }
    return new IpAddress(family, value.shiftRight(64).longValue(), value.longValue());
  }

  /** The reverse of {@link #hex}. */
  public static IpAddress ofHex(String digits) {
    return of(HexFormat.of().parseHex(digits));
  }

  /** An address literal. An IPv4-mapped IPv6 address gives the IPv4 one. */
  public static Optional<IpAddress> parse(@Nullable String text) {
    boolean ipv4 = text != null && IPV4.matcher(text).matches();
    if (text == null || (!ipv4 && !IPV6.matcher(text).matches())) {
      return Optional.empty();
    }
    try {
      // With brackets, the JDK fails on a bad literal instead of looking it up.
      return Optional.of(of(InetAddress.getByName(ipv4 ? text : "[" + text + "]")));
    } catch (UnknownHostException e) {
      return Optional.empty();
    }
  }

  /** Parses each text, and skips those that are not addresses. */
  public static List<IpAddress> parseAll(Collection<String> texts) {
    return texts.stream().flatMap(text -> parse(text).stream()).toList();
  }

  public byte[] bytes() {
    return family == IpFamily.IPV4
        ? ByteBuffer.allocate(4).putInt((int) low).array()
        : ByteBuffer.allocate(16).putLong(high).putLong(low).array();
  }

  /** 8 or 32 hexadecimal digits. */
  public String hex() {
    return HexFormat.of().formatHex(bytes());
  }

  /** IPv6 without "::". Hashes on which pods of different releases must agree are made from it. */
  public String uncompressed() {
    return toInetAddress().getHostAddress();
  }

  public BigInteger value() {
    return new BigInteger(1, bytes());
  }

  public InetAddress toInetAddress() {
    try {
      return InetAddress.getByAddress(bytes());
    } catch (UnknownHostException e) {
      throw new IllegalStateException("An address has 4 or 16 bytes", e);
    }
  }

  /** The range that holds only this address. */
  public Cidr toCidr() {
    return new Cidr(this, family.bits());
  }

  public IpAddress plus(long offset) {
    return of(family, value().add(BigInteger.valueOf(offset)));
  }

  /** This address with all but its first bits cleared. */
  IpAddress masked(int bits) {
    int hostBits = family.bits() - bits;
    return new IpAddress(family, high & keepAbove(hostBits - 64), low & keepAbove(hostBits));
  }

  private static long keepAbove(int bits) {
    return bits >= 64 ? 0 : -1L << Math.max(bits, 0);
  }

  public boolean isLoopback() {
    return toInetAddress().isLoopbackAddress();
  }

  public boolean isLinkLocal() {
    return toInetAddress().isLinkLocalAddress();
  }

  public boolean isMulticast() {
    return toInetAddress().isMulticastAddress();
  }

  /**
   * Whether a tenant may have Portico connect to it. The others would reach Portico's own pod, or
   * the metadata service of its node.
   */
  public boolean isSafeTarget() {
    return !(isLoopback() || isLinkLocal() || isMulticast() || toInetAddress().isAnyLocalAddress());
  }

  @Override
  public int compareTo(IpAddress other) {
    if (family != other.family) {
      return family.compareTo(other.family);
    }
    return high != other.high
        ? Long.compareUnsigned(high, other.high)
        : Long.compareUnsigned(low, other.low);
  }

  /** RFC 5952's form. Like the C library, it writes the end of ::/96 as an IPv4 address. */
  @Override
  public String toString() {
    return family == IpFamily.IPV6 && high == 0 && low >>> 32 == 0 && low >>> 16 != 0
        ? "::" + new IpAddress(IpFamily.IPV4, 0, low)
        : NetUtil.bytesToIpAddress(bytes());
  }
}
