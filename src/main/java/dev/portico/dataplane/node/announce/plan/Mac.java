package dev.portico.dataplane.node.announce.plan;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/** An Ethernet address. Its order is the rank by which two owners settle: the lower one stays. */
public record Mac(long bits) implements Comparable<Mac> {
  private static final Pattern TEXT = Pattern.compile("\\p{XDigit}{2}(:\\p{XDigit}{2}){5}");

  public static Optional<Mac> parse(String text) {
    return TEXT.matcher(text).matches()
        ? Optional.of(new Mac(Long.parseLong(text.replace(":", ""), 16)))
        : Optional.empty();
  }

  static Mac read(byte[] bytes, int offset) {
    return new Mac(new BigInteger(1, bytes, offset, 6).longValue());
  }

  byte[] bytes() {
    return Arrays.copyOfRange(ByteBuffer.allocate(8).putLong(bits).array(), 2, 8);
  }

  @Override
  public int compareTo(Mac other) {
    return Long.compare(bits, other.bits);
  }

  @Override
  public String toString() {
    return HexFormat.ofDelimiter(":").formatHex(bytes());
  }
}
