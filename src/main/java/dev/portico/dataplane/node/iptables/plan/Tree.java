package dev.portico.dataplane.node.iptables.plan;

import dev.portico.api.Names;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.Protocol;
import dev.portico.routing.Family;
import java.util.HexFormat;
import java.util.List;

/**
 * The trees of chains that lead a packet to its rules. A rule's key is the hexadecimal digits of
 * its destination: the address, then one for the protocol and four for the port.
 */
enum Tree {
  ADDRESSES(Table.NAT, "PORTICO-ADDRESSES", "PORTICO-NET-"),
  NODE_PORTS(Table.NAT, "PORTICO-NODEPORTS", "PORTICO-PORT-"),
  HAIRPINS(Table.NAT, "PORTICO-HAIRPINS", "PORTICO-PIN-"),
  CLOSED_ADDRESSES(Table.FILTER, "PORTICO-ADDRESSES", "PORTICO-NET-"),
  CLOSED_NODE_PORTS(Table.FILTER, "PORTICO-NODEPORTS", "PORTICO-PORT-"),
  HEALTH_CHECKS(Table.FILTER, "PORTICO-CHECKS", "PORTICO-CHECK-");

  private static final int MAX_NAME_LENGTH = 28;
  private static final int PORT_DIGITS = 4;
  private static final List<Protocol> PROTOCOLS =
      List.of(Protocol.TCP, Protocol.UDP, Protocol.SCTP);

  final Table table;
  final String root;
  private final String stem;

  Tree(Table table, String root, String stem) {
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
    return stem + (prefix.length() < room ? prefix : Names.digest(prefix, room));
  }

  /** Matches the packets whose keys have this prefix. */
  String match(String prefix, Family family) {
    boolean portsOnly = this == NODE_PORTS || this == CLOSED_NODE_PORTS || this == HEALTH_CHECKS;
    int addressDigits = portsOnly ? 0 : family.bits() / 4;
    int known = Math.min(prefix.length(), addressDigits);
    Ip network = new Ip(padded(prefix.substring(0, known), addressDigits, "0"));
    return Syntax.rule(Syntax.network("-d", network, known * 4), ports(prefix.substring(known)));
  }

  private static String ports(String prefix) {
    if (prefix.isEmpty()) {
      return "";
    }
    Protocol protocol = PROTOCOLS.get(prefix.charAt(0) - '0');
    String digits = prefix.substring(1);
    return digits.isEmpty()
        ? Syntax.protocol(protocol)
        : Syntax.ports(
            protocol,
            HexFormat.fromHexDigits(padded(digits, PORT_DIGITS, "0")),
            HexFormat.fromHexDigits(padded(digits, PORT_DIGITS, "f")));
  }

  private static String padded(String digits, int length, String filler) {
    return digits + filler.repeat(length - digits.length());
  }
}
