package dev.portico.agent.iptables.rules;

import java.util.List;

/**
 * Rules that stay together in a leaf of a tree.
 *
 * @param rank of several blocks with one key, the lowest rank comes first
 */
record RuleBlock(DispatchTree tree, String key, int rank, List<String> rules)
    implements Comparable<RuleBlock> {
  @Override
  public int compareTo(RuleBlock other) {
    int order = key.compareTo(other.key);
    if (order == 0) {
      order = Integer.compare(rank, other.rank);
    }
    for (int i = 0; order == 0 && i < Math.min(rules.size(), other.rules.size()); i++) {
      order = rules.get(i).compareTo(other.rules.get(i));
    }
    return order != 0 ? order : Integer.compare(rules.size(), other.rules.size());
  }
}
