package dev.portico.agent.iptables.rules;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What iptables-save printed: for each table its chains, and for each chain its rules. */
public record IptablesSave(Map<IptablesTable, Map<String, List<String>>> tables) {
  private static final Pattern SERVICE_COMMENT = Pattern.compile("--comment \"([^\": ]+)[\":]");
  static final Set<String> BUILT_IN =
      Set.of("PREROUTING", "INPUT", "FORWARD", "OUTPUT", "POSTROUTING");

  /** Takes the lines one by one. */
  public static final class Parser implements Consumer<String> {
    private static final Pattern INCOMPATIBLE =
        Pattern.compile("# Table `(nat|filter|mangle)' (is|contains) incompatible");

    private final Map<IptablesTable, Map<String, List<String>>> tables =
        new EnumMap<>(IptablesTable.class);
    private Map<String, List<String>> chains = new HashMap<>();
    private final Set<IptablesTable> unreadable = EnumSet.noneOf(IptablesTable.class);

    @Override
    public void accept(String line) {
      if (line.startsWith("-A ")) {
        int end = line.indexOf(' ', 3);
        chains
            .computeIfAbsent(
                line.substring(3, end < 0 ? line.length() : end), unused -> new ArrayList<>())
            .add(end < 0 ? "" : line.substring(end + 1));
      } else if (line.startsWith(":")) {
        chains.put(line.substring(1, line.indexOf(' ')), new ArrayList<>());
      } else if (line.startsWith("*")) {
        chains = new HashMap<>();
        for (IptablesTable table : IptablesTable.values()) {
          if (line.equals("*" + table)) {
            tables.put(table, chains);
          }
        }
      } else {
        Matcher note = INCOMPATIBLE.matcher(line);
        if (note.lookingAt()) {
          unreadable.add(IptablesTable.valueOf(note.group(1).toUpperCase(Locale.ROOT)));
        }
      }
    }

    /** The tables that hold native nftables rules, of which iptables shows nothing or a part. */
    public Set<IptablesTable> unreadable() {
      return unreadable;
    }

    /** The other tables. */
    public IptablesSave result() {
      tables.keySet().removeAll(unreadable);
      return new IptablesSave(tables);
    }
  }

  public Map<String, List<String>> chains(IptablesTable table) {
    return tables.getOrDefault(table, Map.of());
  }

  /** The Services that have a rule, as namespace/name. */
  public Set<String> services() {
    return tables.values().stream()
        .flatMap(chains -> chains.values().stream())
        .flatMap(List::stream)
        .flatMap(rule -> SERVICE_COMMENT.matcher(rule).results())
        .map(comment -> comment.group(1))
        .collect(Collectors.toSet());
  }

  /** The rules of the kernel's own chains that jump to one of these. */
  public List<BaseChains.Hook> hooksTo(IptablesTable table, Predicate<String> targets) {
    List<BaseChains.Hook> hooks = new ArrayList<>();
    for (String chain : new TreeSet<>(BUILT_IN)) {
      chains(table).getOrDefault(chain, List.of()).stream()
          .filter(rule -> targets.test(target(rule)))
          .forEach(rule -> hooks.add(new BaseChains.Hook(chain, rule)));
    }
    return hooks;
  }

  /** The matching chains that another program's chain jumps to. They cannot be deleted. */
  Set<String> pinned(IptablesTable table, Predicate<String> these) {
    Set<String> pinned = new HashSet<>();
    chains(table)
        .forEach(
            (chain, rules) -> {
              if (!these.test(chain) && !BUILT_IN.contains(chain)) {
                rules.stream().map(IptablesSave::target).filter(these).forEach(pinned::add);
              }
            });
    return pinned;
  }

  /** A chain takes no options, so a jump to one ends its rule. Empty for any other rule. */
  static String target(String rule) {
    int name = rule.lastIndexOf(' ') + 1;
    boolean jumps = rule.startsWith("-j ", name - 3) || rule.startsWith("-g ", name - 3);
    return jumps ? rule.substring(name) : "";
  }
}
