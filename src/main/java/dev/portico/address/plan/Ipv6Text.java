package dev.portico.address.plan;

import java.util.StringJoiner;
import java.util.function.IntUnaryOperator;

/** The short form of RFC 5952: the first of the longest runs of zero groups is left out. */
public final class Ipv6Text {
  private static final int GROUPS = 8;

  private Ipv6Text() {}

  /** The function gives each group of 16 bits by its index, from the left. */
  public static String of(IntUnaryOperator groups) {
    int gapStart = 0;
    int gapLength = 0;
    int run = 0;
    for (int index = 0; index < GROUPS; index++) {
      run = groups.applyAsInt(index) == 0 ? run + 1 : 0;
      if (run > gapLength) {
        gapLength = run;
        gapStart = index + 1 - run;
      }
    }
    return gapLength < 2
        ? join(groups, 0, GROUPS)
        : join(groups, 0, gapStart) + "::" + join(groups, gapStart + gapLength, GROUPS);
  }

  private static String join(IntUnaryOperator groups, int from, int to) {
    StringJoiner text = new StringJoiner(":");
    for (int index = from; index < to; index++) {
      text.add(Integer.toHexString(groups.applyAsInt(index)));
    }
    return text.toString();
  }
}
