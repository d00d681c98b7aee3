package dev.portico.net;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/** An Ethernet address. Of two nodes that hold one IP address, the lower MAC keeps it. */
public record MacAddress(long bits) implements Comparable<MacAddress> {
  /** Stands for every host on the segment, in NDP too. */
  public static final MacAddress BROADCAST = new MacAddress(0xFFFF_FFFF_FFFFL);

  private static final Pattern TEXT = Pattern.compile("\\p{XDigit}{2}(:\\p{XDigit}{2}){5}");

  public static Optional<MacAddress> parse(String text) {
    return TEXT.matcher(text).matches()
        ? Optional.of(new MacAddress(Long.parseLong(text.replace(":", ""), 16)))
        : Optional.empty();
  }

  public static MacAddress read(byte[] bytes, int offset) {
    return new MacAddress(new BigInteger(1, bytes, offset, 6).longValue());
  }

  public byte[] bytes() {
    return Arrays.copyOfRange(ByteBuffer.allocate(8).putLong(bits).array(), 2, 8);
  }

  @Override
  public int compareTo(MacAddress other) {
    return Long.compare(bits, other.bits);
  }

  @Override
  public String toString() {
    return HexFormat.ofDelimiter(":").formatHex(bytes());
  }
}
