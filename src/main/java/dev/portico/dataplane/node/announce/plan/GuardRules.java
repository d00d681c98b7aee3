package dev.portico.dataplane.node.announce.plan;

import dev.portico.address.plan.AddressUse;
import dev.portico.dataplane.node.iptables.plan.Frame;
import dev.portico.routing.Family;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the node's own ports off the addresses that it holds. The rules are in the mangle table,
 * which comes before any node port or host port is translated, and before any firewall's ACCEPT.
 */
public final class GuardRules {
  private static final String ENTRY = Frame.ANNOUNCER_PREFIX;
  private static final String INPUT = ENTRY + "-INPUT";
  private static final String LOCAL = ENTRY + "-LOCAL";
  private static final List<String> CHAINS = List.of(ENTRY, INPUT, LOCAL);
  private static final String UNKNOWN_FLOW = " -m conntrack ! --ctstate RELATED,ESTABLISHED -j ";

  private GuardRules() {}

  /** The lines of {@code iptables-save -t mangle} that are the guard's. */
  public static List<String> within(String saved) {
    return saved.lines().filter(line -> line.contains(ENTRY)).toList();
  }

  /**
   * The input for {@code iptables-restore --noflush}, which is empty if there is nothing to do.
   *
   * @param present from {@link #within}
   * @param held one family's addresses, with the ports that Services have on them
   */
  public static String script(List<String> present, Map<InetAddress, Set<AddressUse.Port>> held) {
    if (present.isEmpty() && held.isEmpty()) {
      return "";
    }
    List<String> lines = new ArrayList<>(List.of("*mangle"));
    CHAINS.forEach(chain -> lines.add(":" + chain + " - [0:0]"));
    present.stream()
        .filter(line -> line.startsWith("-A ") && !line.startsWith("-A " + ENTRY))
        .forEach(jump -> lines.add("-D" + jump.substring(2)));
    if (held.isEmpty()) {
      CHAINS.forEach(chain -> lines.add("-X " + chain));
    } else {
      lines.addAll(rules(held));
    }
    return String.join("\n", lines) + "\nCOMMIT\n";
  }

  private static List<String> rules(Map<InetAddress, Set<AddressUse.Port>> held) {
    String icmp = Family.of(held.keySet().iterator().next()) == Family.IPV4 ? "1" : "58";
    List<String> rules = new ArrayList<>();
    rules.add("-I PREROUTING" + UNKNOWN_FLOW + ENTRY);
    rules.add("-I INPUT" + UNKNOWN_FLOW + INPUT);
    rules.add("-A " + ENTRY + " -p " + icmp + " -j RETURN");
    rules.add("-A " + INPUT + " -p " + icmp + " -j RETURN");
    // A Service's port arrives here untranslated if it has no endpoints. It is to be refused, but
    // a tenant who chose port 22 must not reach the node's.
    rules.add("-A " + LOCAL + " -p tcp -m socket --nowildcard -j DROP");
    rules.add("-A " + LOCAL + " -p udp -m socket --nowildcard -j DROP");
    rules.add("-A " + LOCAL + " -p sctp -j DROP");
    held.entrySet().stream()
        .sorted(Comparator.comparing(entry -> entry.getKey().getHostAddress()))
        .forEach(
            entry -> {
              String to = " -d " + entry.getKey().getHostAddress();
              entry.getValue().stream()
                  .map(
                      port ->
                          port.protocol().toLowerCase(Locale.ROOT) + " --dport " + port.number())
                  .sorted()
                  .forEach(port -> rules.add("-A " + ENTRY + to + " -p " + port + " -j RETURN"));
              rules.add("-A " + ENTRY + to + " -j DROP");
              rules.add("-A " + INPUT + to + " -j " + LOCAL);
            });
    return rules;
  }
}
