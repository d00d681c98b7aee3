package dev.portico.dataplane.node.iptables.plan;

import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.Protocol;
import dev.portico.routing.Cidr;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.StringJoiner;

/** The pieces of a rule. iptables-save prints source, destination, protocol, matches and target. */
final class Syntax {
  static final String MASQUERADE = "-j MASQUERADE --random-fully";

  private static final long CERTAIN = 0x80000000L;
  private static final long ELEVEN_PLACES = 100_000_000_000L;

  private Syntax() {}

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
    return network("-s", Ip.of(range.network()), range.bits());
  }

  static String to(Cidr range) {
    return network("-d", Ip.of(range.network()), range.bits());
  }

  static String to(Ip ip) {
    return network("-d", ip, ip.family().bits());
  }

  static String network(String option, Ip ip, int bits) {
    return bits == 0 ? "" : option + " " + ip + "/" + bits;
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
    long places =
        BigDecimal.valueOf(stored)
            .multiply(BigDecimal.valueOf(ELEVEN_PLACES))
            .divide(BigDecimal.valueOf(CERTAIN), 0, RoundingMode.HALF_EVEN)
            .longValue();
    return "-m statistic --mode random --probability 0."
        + Long.toString(ELEVEN_PLACES + places).substring(1);
  }

  /** The text holds a slash, without which it would be printed with no quotes. */
  static String comment(String text) {
    StringBuilder safe = new StringBuilder("-m comment --comment \"");
    for (int i = 0; i < Math.min(text.length(), 255); i++) {
      char each = text.charAt(i);
      boolean plain = (each >= 'a' && each <= 'z') || (each >= '-' && each <= ':');
      safe.append(plain ? each : '_');
    }
    return safe.append('"').toString();
  }

  private static String name(Protocol protocol) {
    return switch (protocol) {
      case TCP -> "tcp";
      case UDP -> "udp";
      case SCTP -> "sctp";
    };
  }
}
