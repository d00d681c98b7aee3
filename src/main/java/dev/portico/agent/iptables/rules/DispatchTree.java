package dev.portico.agent.iptables.rules;

import dev.portico.api.StoredNames;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.Protocol;
import java.util.HexFormat;
import java.util.List;

/**
 * The trees of chains that dispatch a packet to its rules. A rule's key is its destination in
 * hexadecimal: the address, one digit for the protocol and four for the port.
 */
enum DispatchTree {
  ADDRESSES(IptablesTable.NAT, "PORTICO-ADDRESSES", "PORTICO-NET-"),
  NODE_PORTS(IptablesTable.NAT, "PORTICO-NODEPORTS", "PORTICO-PORT-"),
  HAIRPINS(IptablesTable.NAT, "PORTICO-HAIRPINS", "PORTICO-PIN-"),
  CLOSED_ADDRESSES(IptablesTable.FILTER, "PORTICO-ADDRESSES", "PORTICO-NET-"),
  CLOSED_NODE_PORTS(IptablesTable.FILTER, "PORTICO-NODEPORTS", "PORTICO-PORT-"),
  HEALTH_CHECKS(IptablesTable.FILTER, "PORTICO-CHECKS", "PORTICO-CHECK-");

  private static final int MAX_NAME_LENGTH = 28;
  private static final int PORT_DIGITS = 4;
  private static final List<Protocol> PROTOCOLS =
      List.of(Protocol.TCP, Protocol.UDP, Protocol.SCTP);

  final IptablesTable table;
  final String root;
  private final String stem;

  DispatchTree(IptablesTable table, String root, String stem) {
    this.table = table;
    this.root = root;
    this.stem = stem;
  }

  static String key(Protocol protocol, int port) {
    return PROTOCOLS.indexOf(protocol) + HexFormat.of().toHexDigits((short) port);
  }

  /** The chain for the keys with this prefix. */
  String chain(String prefix) {
    int room = MAX_NAME_LENGTH - stem.length();
    if (prefix.isEmpty()) {
      return root;
    }
    return stem + (prefix.length() < room ? prefix : StoredNames.digest(prefix, room));
  }

  /** Matches the packets whose keys have this prefix. */
  String match(String prefix, IpFamily family) {
    if (this == NODE_PORTS || this == CLOSED_NODE_PORTS || this == HEALTH_CHECKS) {
      return ports(prefix);
    }
    int addressDigits = family.bits() / 4;
    int known = Math.min(prefix.length(), addressDigits);
    IpAddress network = IpAddress.ofHex(padded(prefix.substring(0, known), addressDigits, "0"));
    return RuleSyntax.rule(
        RuleSyntax.to(new Cidr(network, known * 4)), ports(prefix.substring(known)));
  }

  private static String ports(String prefix) {
    if (prefix.isEmpty()) {
      return "";
    }
    Protocol protocol = PROTOCOLS.get(prefix.charAt(0) - '0');
    String digits = prefix.substring(1);
    return digits.isEmpty()
        ? RuleSyntax.protocol(protocol)
        : RuleSyntax.ports(
            protocol,
            HexFormat.fromHexDigits(padded(digits, PORT_DIGITS, "0")),
            HexFormat.fromHexDigits(padded(digits, PORT_DIGITS, "f")));
  }

  private static String padded(String digits, int length, String filler) {
    return digits + filler.repeat(length - digits.length());
  }
}
