package dev.portico.agent.iptables.rules;

import static java.util.Objects.requireNonNullElse;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The chains that one table should have, and which of them have changed. */
final class DesiredChains {
  private final Map<String, List<String>> rules = new HashMap<>();
  private Set<String> changed = new HashSet<>();
  private int ruleCount;

  void put(String chain, List<String> content) {
    List<String> before = rules.put(chain, content);
    ruleCount += content.size() - (before == null ? 0 : before.size());
    changed.add(chain);
  }

  void remove(String chain) {
    ruleCount -= requireNonNullElse(rules.remove(chain), List.of()).size();
    changed.add(chain);
  }

  Map<String, List<String>> all() {
    return Collections.unmodifiableMap(rules);
  }

  int ruleCount() {
    return ruleCount;
  }

  Set<String> takeChanged() {
    Set<String> taken = changed;
    changed = new HashSet<>();
    return taken;
  }
}
