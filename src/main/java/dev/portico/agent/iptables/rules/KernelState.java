package dev.portico.agent.iptables.rules;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Tracks Portico's rules in the kernel, and builds the script that updates them. */
public final class KernelState {
  /** How the kernel came to differ from what was last written. */
  public enum Drift {
    FLUSH,
    EDIT
  }

  /** Stands for the rules of a chain that a failed script may or may not have written. */
  private static final List<String> UNKNOWN = List.of("unknown");

  private final TableState filter = new TableState(IptablesTable.FILTER);
  private final TableState nat = new TableState(IptablesTable.NAT);

  /** Puts Portico's NAT rules before kube-proxy's, which may be stale if it has stopped. */
  public void precedeKubeProxy(boolean precede) {
    nat.precedesKubeProxy = precede;
  }

  /** Replaces the tracked state with a save. The next script checks every chain. */
  public void adopt(IptablesSave saved) {
    filter.adopt(saved);
    nat.adopt(saved);
  }

  /**
   * The script that brings the kernel to these rules. The tracked state assumes that it succeeds.
   *
   * <p>Tables change one after the other. A packet that met neither a NAT rule nor a filter rule
   * would be tracked as untranslated, and so would its retries. So filter rules are added before
   * the nat table changes, and removed afterwards.
   */
  public RestoreScript advanceTo(Ruleset wanted) {
    RestoreScript script = new RestoreScript();
    filter.advance(wanted, script);
    nat.advance(wanted, script);
    wanted.retireFilters();
    filter.advance(wanted, script);
    return script;
  }

  /** Records that a script failed, perhaps after some of its sections were applied. */
  public void markUnknown(RestoreScript failed) {
    filter.markUnknown(failed);
    nat.markUnknown(failed);
  }

  /** Call it before saving, so that {@link #drift} overlooks the chains written from now on. */
  public void beginComparison() {
    filter.written.clear();
    nat.written.clear();
  }

  /** Finds drift in a save that ran concurrently with scripts. */
  public Optional<Drift> drift(IptablesSave saved) {
    return drift(saved, true);
  }

  /** Finds drift in a save that began after the last script. */
  public Optional<Drift> anyDrift(IptablesSave saved) {
    return drift(saved, false);
  }

  private Optional<Drift> drift(IptablesSave saved, boolean ignoreWritten) {
    if (IptablesTable.USED.stream().anyMatch(table -> BaseChains.isFlushed(saved, table))) {
      return Optional.of(Drift.FLUSH);
    }
    return filter.differs(saved, ignoreWritten) || nat.differs(saved, ignoreWritten)
        ? Optional.of(Drift.EDIT)
        : Optional.empty();
  }

  private static final class TableState {
    private final IptablesTable table;
    private final Map<String, List<String>> chains = new HashMap<>();
    private final Set<String> written = new HashSet<>();
    private Set<String> toCheck = new HashSet<>();
    private List<String> hookRepairs = List.of();
    private Set<String> pinned = Set.of();
    private boolean checkAll;
    private boolean precedesKubeProxy;

    TableState(IptablesTable table) {
      this.table = table;
    }

    void adopt(IptablesSave saved) {
      chains.clear();
      chains.putAll(saved.chains(table));
      chains.keySet().removeIf(chain -> !BaseChains.owns(chain));
      toCheck.addAll(chains.keySet());
      checkAll = true;
      hookRepairs = hookRepairs(saved);
      pinned = saved.pinned(table, BaseChains::owns);
    }

    void advance(Ruleset ruleset, RestoreScript script) {
      Set<String> names = ruleset.takeChanged(table);
      Map<String, List<String>> wanted = ruleset.content(table);
      names.addAll(toCheck);
      names.addAll(checkAll ? wanted.keySet() : Set.of());
      Map<String, List<String>> changed = new HashMap<>();
      Set<String> deleted = new TreeSet<>();
      for (String name : names) {
        List<String> rules = wanted.getOrDefault(name, pinned.contains(name) ? List.of() : null);
        if (rules == null) {
          if (chains.remove(name) != null) {
            deleted.add(name);
          }
        } else if (!rules.equals(chains.put(name, rules))) {
          changed.put(name, rules);
        }
      }
      script.section(table, changed, hookRepairs, deleted);
      written.addAll(script.chains(table));
      toCheck = new HashSet<>();
      checkAll = false;
      hookRepairs = List.of();
    }

    void markUnknown(RestoreScript failed) {
      failed.chains(table).forEach(chain -> chains.put(chain, UNKNOWN));
      toCheck.addAll(failed.chains(table));
    }

    boolean differs(IptablesSave saved, boolean ignoreWritten) {
      Map<String, List<String>> actual = saved.chains(table);
      return !hookRepairs(saved).isEmpty()
          || Stream.concat(
                  chains.keySet().stream(), actual.keySet().stream().filter(BaseChains::owns))
              .filter(chain -> !(ignoreWritten && written.contains(chain)))
              .filter(chain -> !UNKNOWN.equals(chains.get(chain)))
              .anyMatch(chain -> !Objects.equals(chains.get(chain), actual.get(chain)));
    }

    /**
     * A hook may be below any other program's. Network plugins put their policy first and keep it
     * there, and Portico must neither fight them nor accept what they would drop.
     */
    private List<String> hookRepairs(IptablesSave saved) {
      List<BaseChains.Hook> surplus = saved.hooksTo(table, BaseChains::owns);
      List<String> commands = new ArrayList<>();
      for (BaseChains.Hook hook : BaseChains.hooks(table)) {
        if (!surplus.remove(hook)) {
          commands.add("-I " + hook);
        } else if (precedesKubeProxy && isBelowKubeProxy(hook, saved)) {
          commands.addAll(List.of("-D " + hook, "-I " + hook));
        }
      }
      surplus.forEach(hook -> commands.add("-D " + hook));
      return commands;
    }

    private boolean isBelowKubeProxy(BaseChains.Hook hook, IptablesSave saved) {
      return saved.chains(table).getOrDefault(hook.chain(), List.of()).stream()
          .takeWhile(rule -> !rule.equals(hook.rule()))
          .anyMatch(rule -> IptablesSave.target(rule).equals("KUBE-SERVICES"));
    }
  }
}
