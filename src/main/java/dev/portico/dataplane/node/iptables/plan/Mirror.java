package dev.portico.dataplane.node.iptables.plan;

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

/** What the kernel is believed to hold of Portico's rules, and the script that makes it right. */
public final class Mirror {
  /** How the kernel came to differ from what was last written. */
  public enum Drift {
    FLUSH,
    EDIT
  }

  /** Stands for the rules of a chain that a failed script may or may not have written. */
  private static final List<String> UNKNOWN = List.of("unknown");

  private final TableMirror filter = new TableMirror(Table.FILTER);
  private final TableMirror nat = new TableMirror(Table.NAT);

  /**
   * Makes Portico's translations come before kube-proxy's, which may have stopped and gone stale.
   */
  public void outrankKubeProxy(boolean outrank) {
    nat.outranksKubeProxy = outrank;
  }

  /** Takes what the kernel holds. The next script looks at every chain. */
  public void adopt(Saved saved) {
    filter.adopt(saved);
    nat.adopt(saved);
  }

  /**
   * The script that takes the kernel to these rules, which is believed to succeed.
   *
   * <p>Tables change one after the other. A packet that met neither a translation nor a filter
   * would be tracked as untranslated, and its retries with it. So filters come before the nat table
   * changes, and go after.
   */
  public Script advanceTo(Ruleset wanted) {
    Script script = new Script();
    filter.advance(wanted, script);
    nat.advance(wanted, script);
    wanted.retireFilters();
    filter.advance(wanted, script);
    return script;
  }

  /** Takes the news that a script failed, perhaps after some of its sections. */
  public void doubt(Script failed) {
    filter.doubt(failed);
    nat.doubt(failed);
  }

  /** Call it before saving, so that {@link #drift} overlooks the chains written from now on. */
  public void beginComparison() {
    filter.written.clear();
    nat.written.clear();
  }

  /** Judges a save that ran while scripts did. */
  public Optional<Drift> drift(Saved saved) {
    return drift(saved, true);
  }

  /** Judges a save that began after the last script. */
  public Optional<Drift> anyDrift(Saved saved) {
    return drift(saved, false);
  }

  private Optional<Drift> drift(Saved saved, boolean overlookWritten) {
    if (Table.USED.stream().anyMatch(table -> Frame.isFlushed(saved, table))) {
      return Optional.of(Drift.FLUSH);
    }
    return filter.differs(saved, overlookWritten) || nat.differs(saved, overlookWritten)
        ? Optional.of(Drift.EDIT)
        : Optional.empty();
  }

  private static final class TableMirror {
    private final Table table;
    private final Map<String, List<String>> chains = new HashMap<>();
    private final Set<String> written = new HashSet<>();
    private Set<String> toCheck = new HashSet<>();
    private List<String> hookRepairs = List.of();
    private Set<String> pinned = Set.of();
    private boolean checkAll;
    private boolean outranksKubeProxy;

    TableMirror(Table table) {
      this.table = table;
    }

    void adopt(Saved saved) {
      chains.clear();
      chains.putAll(saved.chains(table));
      chains.keySet().removeIf(chain -> !Frame.owns(chain));
      toCheck.addAll(chains.keySet());
      checkAll = true;
      hookRepairs = hookRepairs(saved);
      pinned = saved.pinned(table, Frame::owns);
    }

    void advance(Ruleset ruleset, Script script) {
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

    void doubt(Script failed) {
      failed.chains(table).forEach(chain -> chains.put(chain, UNKNOWN));
      toCheck.addAll(failed.chains(table));
    }

    boolean differs(Saved saved, boolean overlookWritten) {
      Map<String, List<String>> actual = saved.chains(table);
      return !hookRepairs(saved).isEmpty()
          || Stream.concat(chains.keySet().stream(), actual.keySet().stream().filter(Frame::owns))
              .filter(chain -> !(overlookWritten && written.contains(chain)))
              .filter(chain -> !UNKNOWN.equals(chains.get(chain)))
              .anyMatch(chain -> !Objects.equals(chains.get(chain), actual.get(chain)));
    }

    /**
     * A hook may be below any other program's. Network plugins put their policy first and keep it
     * there, and Portico must neither fight them nor accept what they would drop.
     */
    private List<String> hookRepairs(Saved saved) {
      List<Frame.Hook> surplus = saved.hooksTo(table, Frame::owns);
      List<String> commands = new ArrayList<>();
      for (Frame.Hook hook : Frame.hooks(table)) {
        if (!surplus.remove(hook)) {
          commands.add("-I " + hook);
        } else if (outranksKubeProxy && isBelowKubeProxy(hook, saved)) {
          commands.addAll(List.of("-D " + hook, "-I " + hook));
        }
      }
      surplus.forEach(hook -> commands.add("-D " + hook));
      return commands;
    }

    private boolean isBelowKubeProxy(Frame.Hook hook, Saved saved) {
      return saved.chains(table).getOrDefault(hook.chain(), List.of()).stream()
          .takeWhile(rule -> !rule.equals(hook.rule()))
          .anyMatch(rule -> Saved.target(rule).equals("KUBE-SERVICES"));
    }
  }
}
