package dev.portico.dataplane.node.iptables.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.routing.Family;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The rules that one family should have. A change costs the same however many Services it holds.
 */
public final class Ruleset {
  private final Family family;
  private final Chains nat = new Chains();
  private final Chains filter = new Chains();
  private final Map<Tree, PrefixTree> trees = new EnumMap<>(Tree.class);
  private final Map<ObjectKey, ServiceRules> services = new HashMap<>();

  /** Filter rules that must stay until the nat table has changed. */
  private final List<Block> retiring = new ArrayList<>();

  public Ruleset(Family family) {
    this.family = family;
    for (Tree tree : Tree.values()) {
      trees.put(tree, new PrefixTree(tree, family, chains(tree.table)));
    }
  }

  /**
   * Sets the chains that do not depend on Services.
   *
   * @param strictTcp whether the kernel takes packets outside the TCP window for invalid
   */
  public void frame(NodeProfile node, boolean strictTcp) {
    Frame.nat(family, node).forEach(nat::put);
    Frame.filter(family, node, strictTcp).forEach(filter::put);
  }

  public void put(ObjectKey service, ServiceRules rules) {
    ServiceRules before = get(service);
    services.compute(service, (key, old) -> rules.blocks.isEmpty() ? null : rules);
    before.chains.keySet().forEach(nat::remove);
    rules.chains.forEach(nat::put);
    rules.blocks.forEach(block -> tree(block).add(block));
    for (Block block : before.blocks) {
      if (block.tree().table == Table.FILTER) {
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
  public int ruleCount(Table table) {
    return chains(table).ruleCount();
  }

  /** As of the last script. */
  public Map<String, List<String>> content(Table table) {
    return chains(table).all();
  }

  /** The chains that may differ from what they were at the last call. */
  Set<String> takeChanged(Table table) {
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

  private PrefixTree tree(Block block) {
    return requireNonNull(trees.get(block.tree()));
  }

  private Chains chains(Table table) {
    return table == Table.NAT ? nat : filter;
  }
}
