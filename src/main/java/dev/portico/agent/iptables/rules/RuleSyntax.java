package dev.portico.agent.iptables.rules;

import dev.portico.net.Cidr;
import dev.portico.net.Protocol;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** The pieces of a rule. iptables-save prints source, destination, protocol, matches and target. */
final class RuleSyntax {
  static final String MASQUERADE = "-j MASQUERADE --random-fully";

  private static final long CERTAIN = 0x80000000L;
  private static final Pattern UNSAFE_IN_COMMENT = Pattern.compile("[^a-z0-9./:-]");

  private RuleSyntax() {}

  /** Empty pieces are left out. */
  static String rule(String... pieces) {
    StringJoiner rule = new StringJoiner(" ");
    for (String piece : pieces) {
      if (!piece.isEmpty()) {
        rule.add(piece);
      }
    }
    return rule.toString();
  }

  static String from(Cidr range) {
    return range.bits() == 0 ? "" : "-s " + range;
  }

  static String to(Cidr range) {
    return range.bits() == 0 ? "" : "-d " + range;
  }

  static String protocol(Protocol protocol) {
    return "-p " + name(protocol);
  }

  static String ports(Protocol protocol, int first, int last) {
    return protocol(protocol)
        + " -m "
        + name(protocol)
        + " --dport "
        + (first == last ? Integer.toString(first) : first + ":" + last);
  }

  /** The kernel keeps a probability in 31 bits, and this is what they read back as. */
  static String oneIn(int count) {
    long stored = Math.round((double) CERTAIN / count);
    BigDecimal probability =
        BigDecimal.valueOf(stored).divide(BigDecimal.valueOf(CERTAIN), 11, RoundingMode.HALF_EVEN);
    return "-m statistic --mode random --probability " + probability.toPlainString();
  }

  /** The text holds a slash, without which it would be printed with no quotes. */
  static String comment(String text) {
    String start = text.substring(0, Math.min(text.length(), 255));
    return "-m comment --comment \"" + UNSAFE_IN_COMMENT.matcher(start).replaceAll("_") + '"';
  }

  private static String name(Protocol protocol) {
    return protocol.name().toLowerCase(Locale.ROOT);
  }
}
