package dev.portico.agent.iptables.rules;

import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** One Service's rules in one family: its blocks in the trees, and the nat chains of its own. */
public final class ServiceRules {
  public static final ServiceRules NONE = new ServiceRules(List.of(), Map.of());

  final List<RuleBlock> blocks;
  final Map<String, List<String>> chains;

  private ServiceRules(List<RuleBlock> blocks, Map<String, List<String>> chains) {
    this.blocks = blocks;
    this.chains = chains;
  }

  /** The ports are all of one family. */
  public static ServiceRules of(List<PortPlan> ports, NodeProfile node) {
    Set<RuleBlock> blocks = new LinkedHashSet<>();
    Map<String, List<String>> chains = new HashMap<>();
    ports.forEach(port -> new PortRenderer(port, node, blocks, chains).render());
    return ports.isEmpty() ? NONE : new ServiceRules(List.copyOf(blocks), Map.copyOf(chains));
  }

  /**
   * For people: the rules as iptables-save prints them. Which leaf of a tree holds a rule depends
   * on the other Services, so the tree's root is named instead.
   */
  public List<String> describe(IptablesTable table) {
    List<String> lines = new ArrayList<>();
    for (RuleBlock block : blocks) {
      if (block.tree().table == table) {
        block.rules().forEach(rule -> lines.add("-A " + block.tree().root + " " + rule));
      }
    }
    if (table == IptablesTable.NAT) {
      new TreeMap<>(chains)
          .forEach((chain, rules) -> rules.forEach(rule -> lines.add("-A " + chain + " " + rule)));
    }
    return lines;
  }

  /** A test for whether the kernel has all of a Service's rules, in whichever leaves. */
  public static Predicate<ServiceRules> presentIn(IptablesSave saved) {
    Set<String> present = new HashSet<>();
    IptablesTable.USED.forEach(table -> saved.chains(table).values().forEach(present::addAll));
    return service ->
        saved.chains(IptablesTable.NAT).entrySet().containsAll(service.chains.entrySet())
            && service.blocks.stream().allMatch(block -> present.containsAll(block.rules()));
  }
}
