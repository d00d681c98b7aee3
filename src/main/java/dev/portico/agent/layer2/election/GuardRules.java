package dev.portico.agent.layer2.election;

import dev.portico.agent.iptables.rules.BaseChains;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.pool.ServiceAddresses;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Rules that keep the node's own ports unreachable on the addresses that it announces. They are in
 * the mangle table, which runs before node ports and host ports are translated, and before any
 * firewall's ACCEPT.
 */
public final class GuardRules {
  private static final String ENTRY = BaseChains.ANNOUNCER_PREFIX;
  private static final String INPUT = ENTRY + "-INPUT";
  private static final String LOCAL = ENTRY + "-LOCAL";
  public static final List<String> CHAINS = List.of(ENTRY, INPUT, LOCAL);
  private static final String UNKNOWN_FLOW = " -m conntrack ! --ctstate RELATED,ESTABLISHED -j ";

  private GuardRules() {}

  /**
   * Lines for iptables-restore.
   *
   * @param held at least one address, all of one family, with the ports that Services have on them
   */
  public static List<String> of(Map<IpAddress, Set<ServiceAddresses.Port>> held) {
    String icmp = held.keySet().iterator().next().family() == IpFamily.IPV4 ? "1" : "58";
    List<String> rules = new ArrayList<>();
    rules.add("-I PREROUTING" + UNKNOWN_FLOW + ENTRY);
    rules.add("-I INPUT" + UNKNOWN_FLOW + INPUT);
    rules.add("-A " + ENTRY + " -p " + icmp + " -j RETURN");
    rules.add("-A " + INPUT + " -p " + icmp + " -j RETURN");
    // A Service port without endpoints arrives here untranslated and should be rejected. It is
    // dropped if the node listens on it, so that a tenant who chooses port 22 does not reach sshd.
    rules.add("-A " + LOCAL + " -p tcp -m socket --nowildcard -j DROP");
    rules.add("-A " + LOCAL + " -p udp -m socket --nowildcard -j DROP");
    rules.add("-A " + LOCAL + " -p sctp -j DROP");
    Map<String, Set<ServiceAddresses.Port>> byMatch = new TreeMap<>();
    held.forEach((address, ports) -> byMatch.put(" -d " + address, ports));
    byMatch.forEach(
        (to, ports) -> {
          ports.stream()
              .map(port -> port.protocol().toLowerCase(Locale.ROOT) + " --dport " + port.number())
              .sorted()
              .forEach(port -> rules.add("-A " + ENTRY + to + " -p " + port + " -j RETURN"));
          rules.add("-A " + ENTRY + to + " -j DROP");
          rules.add("-A " + INPUT + to + " -j " + LOCAL);
        });
    return rules;
  }
}
