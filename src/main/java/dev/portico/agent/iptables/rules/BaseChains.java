package dev.portico.agent.iptables.rules;

import static dev.portico.agent.iptables.rules.RuleSyntax.rule;

import dev.portico.agent.services.NodeProfile;
import dev.portico.api.NodeAgentSpec;
import dev.portico.net.Cidr;
import dev.portico.net.IpFamily;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The chains that are there with or without Services, and the jumps that lead to them. */
public final class BaseChains {
  /** Begins the name of each chain that the announcer keeps for itself. */
  public static final String ANNOUNCER_PREFIX = "PORTICO-HELD";

  private static final String SERVICES = "PORTICO-SERVICES";
  private static final String NODE = "PORTICO-NODE";
  private static final String POSTROUTING = "PORTICO-POSTROUTING";
  private static final String FORWARD = "PORTICO-FORWARD";
  private static final String IF_NEW = "-m conntrack --ctstate NEW";

  /** A rule in one of the kernel's own chains. */
  public record Hook(String chain, String rule) {
    @Override
    public String toString() {
      return chain + " " + rule;
    }
  }

  private BaseChains() {}

  /** Whether the chain is one of the Service proxy's. */
  public static boolean owns(String chain) {
    return chain.startsWith("PORTICO-") && !chain.startsWith(ANNOUNCER_PREFIX);
  }

  /** Each is inserted at the top of its chain, so the last comes first. */
  static List<Hook> hooks(IptablesTable table) {
    return table == IptablesTable.NAT
        ? List.of(
            new Hook("PREROUTING", "-j " + SERVICES),
            sentinel(table),
            new Hook("POSTROUTING", "-j " + POSTROUTING))
        : List.of(
            new Hook("INPUT", "-p tcp -j " + DispatchTree.HEALTH_CHECKS.root),
            new Hook("INPUT", IF_NEW + " -j " + SERVICES),
            sentinel(table),
            new Hook("FORWARD", "-j " + FORWARD),
            new Hook("FORWARD", IF_NEW + " -j " + SERVICES));
  }

  /** The hook whose absence shows that the table was flushed. */
  public static Hook sentinel(IptablesTable table) {
    return new Hook("OUTPUT", rule(table == IptablesTable.NAT ? "" : IF_NEW, "-j " + SERVICES));
  }

  static boolean isFlushed(IptablesSave saved, IptablesTable table) {
    return saved.chains(table).getOrDefault(SERVICES, List.of()).isEmpty();
  }

  static Map<String, List<String>> nat(IpFamily family, NodeProfile node) {
    List<Cidr> pods = family.among(node.podRanges());
    boolean masquerade = node.masqueradeAll() || !pods.isEmpty();
    // Marking first and unmarking what nothing translated saves a rule for every cluster IP.
    List<String> services = new ArrayList<>();
    services.add(
        ConnectionMarks.setBoth(
            ConnectionMarks.TRANSLATED | (masquerade ? ConnectionMarks.MASQUERADE : 0)));
    if (!node.masqueradeAll()) {
      pods.forEach(
          range -> services.add(rule(RuleSyntax.from(range), ConnectionMarks.DO_NOT_MASQUERADE)));
    }
    services.addAll(
        List.of("-j " + DispatchTree.ADDRESSES.root, "-j " + NODE, ConnectionMarks.setBoth(0)));
    return Map.of(
        SERVICES,
        List.copyOf(services),
        NODE,
        nodeAddresses(family, node),
        POSTROUTING,
        List.of(
            ConnectionMarks.UNLESS_TRANSLATED + " -j RETURN",
            rule(ConnectionMarks.IF_MASQUERADE, RuleSyntax.MASQUERADE),
            "-j " + DispatchTree.HAIRPINS.root));
  }

  static Map<String, List<String>> filter(IpFamily family, NodeProfile node, boolean strictTcp) {
    // Beside kube-proxy, connections that are not Portico's are left to it.
    boolean alone = node.mode() == NodeAgentSpec.Mode.REPLACE;
    List<String> forward = new ArrayList<>();
    if (alone && strictTcp) {
      // Such a packet is not translated back, and its receiver would answer with a reset.
      forward.add("-m conntrack --ctstate INVALID -j DROP");
    }
    forward.add(
        rule(
            alone ? "" : ConnectionMarks.IF_TRANSLATED,
            "-m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT"));
    forward.add(ConnectionMarks.IF_MASQUERADE + " -j ACCEPT");
    return Map.of(
        SERVICES,
        List.of(
            ConnectionMarks.IF_TRANSLATED + " -j RETURN",
            "-j " + DispatchTree.CLOSED_ADDRESSES.root,
            "-j " + NODE),
        NODE,
        nodeAddresses(family, node),
        FORWARD,
        List.copyOf(forward));
  }

  private static List<String> nodeAddresses(IpFamily family, NodeProfile node) {
    List<String> rules = new ArrayList<>();
    rules.add("-d " + (family == IpFamily.IPV4 ? "127.0.0.0/8" : "::1/128") + " -j RETURN");
    for (Cidr range : family.among(node.nodePortRanges())) {
      rules.add(
          rule(
              RuleSyntax.to(range),
              "-m addrtype --dst-type LOCAL -j " + DispatchTree.NODE_PORTS.root));
    }
    return List.copyOf(rules);
  }
}
