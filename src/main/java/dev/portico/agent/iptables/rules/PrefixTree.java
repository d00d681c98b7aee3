package dev.portico.agent.iptables.rules;

import dev.portico.net.IpFamily;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Arranges blocks in chains. A chain holds its blocks' rules while they are few, and otherwise a
 * jump for each next digit of their keys. The shape depends on the blocks alone and not on their
 * history, so a restarted agent arrives at the chains that it finds.
 */
final class PrefixTree {
  /** A packet passes this many rules in about a microsecond. Fewer would mean more chains. */
  static final int LEAF_RULES = 96;

  /** nftables allows 15 nested chains. The base chains and a Service's own need up to six. */
  private static final int MAX_DEPTH = 8;

  /**
   * A chain.
   *
   * @param height the levels of chains below it
   */
  private record Branch(String prefix, int depth, int height, List<Branch> children) {
    /** Whether the limit on depth leaves it as it is at another depth. */
    boolean fitsAt(int newDepth) {
      return newDepth == depth || Math.max(depth, newDepth) + height < MAX_DEPTH;
    }
  }

  private final DispatchTree tree;
  private final IpFamily family;
  private final DesiredChains chains;

  /** Counted, since many Services may need the same hairpin rule. */
  private final NavigableMap<RuleBlock, Integer> blocks = new TreeMap<>();

  private final NavigableSet<String> changedKeys = new TreeSet<>(Set.of(""));
  private final Map<String, Branch> branches = new HashMap<>();

  PrefixTree(DispatchTree tree, IpFamily family, DesiredChains chains) {
    this.tree = tree;
    this.family = family;
    this.chains = chains;
  }

  void add(RuleBlock block) {
    if (blocks.merge(block, 1, Integer::sum) == 1) {
      changedKeys.add(block.key());
    }
  }

  void remove(RuleBlock block) {
    if (blocks.computeIfPresent(block, (same, count) -> count == 1 ? null : count - 1) == null) {
      changedKeys.add(block.key());
    }
  }

  /** Brings the chains up to date, visiting only those on the way to a change. */
  void arrange() {
    if (changedKeys.isEmpty()) {
      return;
    }
    Branch oldRoot = branches.get("");
    Set<String> kept = new HashSet<>();
    build("", 0, kept);
    if (oldRoot != null) {
      prune(oldRoot, kept);
    }
    changedKeys.clear();
  }

  private Branch build(String wanted, int depth, Set<String> kept) {
    NavigableSet<RuleBlock> content = under(wanted);
    boolean leaf = depth == MAX_DEPTH || fitsInLeaf(content);
    // Levels with a single child are skipped.
    String prefix = leaf || depth == 0 ? wanted : commonPrefix(content);
    kept.add(prefix);
    Branch old = branches.get(prefix);
    if (old != null && old.fitsAt(depth) && !hasChanged(prefix)) {
      return old;
    }
    List<String> rules = new ArrayList<>();
    List<Branch> children = new ArrayList<>();
    int height = 0;
    if (leaf) {
      content.forEach(block -> rules.addAll(block.rules()));
    } else {
      for (RuleBlock next = content.first(); next != null; ) {
        String childPrefix = next.key().substring(0, prefix.length() + 1);
        Branch child = build(childPrefix, depth + 1, kept);
        children.add(child);
        height = Math.max(height, child.height() + 1);
        rules.add(tree.match(child.prefix(), family) + " -j " + tree.chain(child.prefix()));
        next = content.ceiling(bound(childPrefix + "g"));
      }
    }
    chains.put(tree.chain(prefix), List.copyOf(rules));
    Branch built = new Branch(prefix, depth, height, List.copyOf(children));
    branches.put(prefix, built);
    return built;
  }

  private void prune(Branch old, Set<String> kept) {
    boolean stays = kept.contains(old.prefix());
    if (stays && isCurrent(old)) {
      return;
    }
    if (!stays) {
      branches.remove(old.prefix());
      chains.remove(tree.chain(old.prefix()));
    }
    old.children().forEach(child -> prune(child, kept));
  }

  @SuppressWarnings("ReferenceEquality") // a rebuilt branch may be equal, yet has been visited
  private boolean isCurrent(Branch branch) {
    return branches.get(branch.prefix()) == branch;
  }

  private boolean hasChanged(String prefix) {
    String next = changedKeys.ceiling(prefix);
    return next != null && next.startsWith(prefix);
  }

  private NavigableSet<RuleBlock> under(String prefix) {
    return blocks.navigableKeySet().subSet(bound(prefix), true, bound(prefix + "g"), false);
  }

  private RuleBlock bound(String key) {
    return new RuleBlock(tree, key, Integer.MIN_VALUE, List.of());
  }

  private static boolean fitsInLeaf(NavigableSet<RuleBlock> content) {
    int rules = 0;
    for (RuleBlock block : content) {
      rules += block.rules().size();
      if (rules > LEAF_RULES) {
        return content.first().key().equals(content.last().key());
      }
    }
    return true;
  }

  private static String commonPrefix(NavigableSet<RuleBlock> content) {
    String first = content.first().key();
    return first.substring(
        0, Arrays.mismatch(first.toCharArray(), content.last().key().toCharArray()));
  }
}
