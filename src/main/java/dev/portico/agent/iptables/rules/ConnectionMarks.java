package dev.portico.agent.iptables.rules;

/**
 * Two bits of the connection's mark. The packet's mark is left to kube-proxy and the network
 * plugin, which between them claim nearly all of it. A tunnel's outer packets are another
 * connection, so nothing needs clearing before they are sent.
 */
public final class ConnectionMarks {
  /** Portico's rules translated the connection. */
  public static final int TRANSLATED = 0x1000;

  static final int MASQUERADE = 0x4000;
  private static final int BOTH = TRANSLATED | MASQUERADE;

  static final String IF_TRANSLATED = "-m connmark --mark " + bits(TRANSLATED, TRANSLATED);
  static final String UNLESS_TRANSLATED = "-m connmark ! --mark " + bits(TRANSLATED, TRANSLATED);
  static final String IF_MASQUERADE = "-m connmark --mark " + bits(BOTH, BOTH);
  static final String DO_MASQUERADE = set(MASQUERADE, MASQUERADE);
  static final String DO_NOT_MASQUERADE = set(0, MASQUERADE);

  private ConnectionMarks() {}

  /** Sets both bits to those of the value. */
  static String setBoth(int value) {
    return set(value, BOTH);
  }

  private static String set(int value, int mask) {
    return "-j CONNMARK --set-xmark " + bits(value, mask);
  }

  private static String bits(int value, int mask) {
    return "0x" + Integer.toHexString(value) + "/0x" + Integer.toHexString(mask);
  }
}
