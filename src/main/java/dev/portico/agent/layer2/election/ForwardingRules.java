package dev.portico.agent.layer2.election;

import dev.portico.api.agent.AnnouncerReport;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Rules that keep TCP connections alive across a handover. Only the node that translated a
 * connection can continue it; any other would send a reset. So the new owner copies packets of
 * unknown connections to the former owners, and each node that does not know the connection drops
 * them.
 */
public final class ForwardingRules {
  public static final String CHAIN = "PORTICO-MOVED";
  public static final String COPY_CHAIN = CHAIN + "-COPY";
  public static final List<String> CHAINS = List.of(CHAIN, COPY_CHAIN);

  /** In the mangle table's PREROUTING, which comes before a stray packet is translated. */
  public static final String HOOK = "-p tcp ! --syn -m conntrack --ctstate NEW,INVALID -j " + CHAIN;

  private ForwardingRules() {}

  /**
   * One family's rules, which are none unless an address has moved.
   *
   * @param held the addresses that this node answers for
   * @param draining those that it has handed over, and may still have connections to
   */
  public static List<String> of(
      IpFamily family, Set<IpAddress> held, Set<IpAddress> draining, PeerView peers) {
    List<String> copies = new ArrayList<>();
    List<IpAddress> moved = new ArrayList<>(draining);
    for (AnnouncerReport peer : peers.recent()) {
      peer.draining()
          .forEach(
              (address, node) -> {
                if (held.contains(address) && address.family() == family) {
                  moved.add(address);
                  copies.add(
                      "-A %s -d %s -j TEE --gateway %s".formatted(COPY_CHAIN, address, node));
                }
              });
    }
    List<String> rules = new ArrayList<>();
    if (!copies.isEmpty()) {
      // Two nodes answer during a handover, and must not pass a packet back and forth.
      peers.macs().stream()
          .sorted()
          .forEach(
              mac ->
                  rules.add("-A %s -m mac --mac-source %s -j RETURN".formatted(COPY_CHAIN, mac)));
      copies.stream().sorted().forEach(rules::add);
      rules.add("-A " + CHAIN + " -j " + COPY_CHAIN);
    }
    moved.stream()
        .filter(address -> address.family() == family)
        .map(address -> "-A %s -d %s -j DROP".formatted(CHAIN, address))
        .distinct()
        .sorted()
        .forEach(rules::add);
    return rules;
  }
}
