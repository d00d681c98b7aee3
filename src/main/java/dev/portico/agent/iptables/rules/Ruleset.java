package dev.portico.agent.iptables.rules;

import static java.util.Objects.requireNonNull;

import dev.portico.agent.services.NodeProfile;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One family's desired rules. The cost of a change is independent of the Service count. */
public final class Ruleset {
  private final IpFamily family;
  private final DesiredChains nat = new DesiredChains();
  private final DesiredChains filter = new DesiredChains();
  private final Map<DispatchTree, PrefixTree> trees = new EnumMap<>(DispatchTree.class);
  private final Map<ObjectKey, ServiceRules> services = new HashMap<>();

  /** Filter rules that must stay until the nat table has changed. */
  private final List<RuleBlock> retiring = new ArrayList<>();

  public Ruleset(IpFamily family) {
    this.family = family;
    for (DispatchTree tree : DispatchTree.values()) {
      trees.put(tree, new PrefixTree(tree, family, chains(tree.table)));
    }
  }

  /**
   * Sets the chains that do not depend on Services.
   *
   * @param strictTcp whether the kernel takes packets outside the TCP window for invalid
   */
  public void setBaseChains(NodeProfile node, boolean strictTcp) {
    BaseChains.nat(family, node).forEach(nat::put);
    BaseChains.filter(family, node, strictTcp).forEach(filter::put);
  }

  public void put(ObjectKey service, ServiceRules rules) {
    ServiceRules before = get(service);
    services.compute(service, (key, old) -> rules.blocks.isEmpty() ? null : rules);
    before.chains.keySet().forEach(nat::remove);
    rules.chains.forEach(nat::put);
    rules.blocks.forEach(block -> tree(block).add(block));
    for (RuleBlock block : before.blocks) {
      if (block.tree().table == IptablesTable.FILTER) {
        retiring.add(block);
      } else {
        tree(block).remove(block);
      }
    }
  }

  public ServiceRules get(ObjectKey service) {
    return services.getOrDefault(service, ServiceRules.NONE);
  }

  public Set<ObjectKey> services() {
    return Collections.unmodifiableSet(services.keySet());
  }

  /** As of the last script. */
  public int ruleCount(IptablesTable table) {
    return chains(table).ruleCount();
  }

  /** As of the last script. */
  public Map<String, List<String>> content(IptablesTable table) {
    return chains(table).all();
  }

  /** The chains that may differ from what they were at the last call. */
  Set<String> takeChanged(IptablesTable table) {
    trees.forEach(
        (tree, chains) -> {
          if (tree.table == table) {
            chains.arrange();
          }
        });
    return chains(table).takeChanged();
  }

  void retireFilters() {
    retiring.forEach(block -> tree(block).remove(block));
    retiring.clear();
  }

  private PrefixTree tree(RuleBlock block) {
    return requireNonNull(trees.get(block.tree()));
  }

  private DesiredChains chains(IptablesTable table) {
    return table == IptablesTable.NAT ? nat : filter;
  }
}
