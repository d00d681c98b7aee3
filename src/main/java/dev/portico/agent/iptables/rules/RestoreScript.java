package dev.portico.agent.iptables.rules;

import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Input for {@code iptables-restore --noflush}. Each section is one atomic change of one table. */
public final class RestoreScript {
  private final StringBuilder text = new StringBuilder();
  private final Map<IptablesTable, Set<String>> touched = new EnumMap<>(IptablesTable.class);

  /** Replaces and deletes whole chains. The commands run in between. */
  public void section(
      IptablesTable table,
      Map<String, List<String>> written,
      List<String> commands,
      Set<String> deleted) {
    if (written.isEmpty() && commands.isEmpty() && deleted.isEmpty()) {
      return;
    }
    Set<String> declared = new TreeSet<>(written.keySet());
    declared.addAll(deleted);
    touched.computeIfAbsent(table, unused -> new HashSet<>()).addAll(declared);
    line("*", table.toString());
    // Declaring a chain creates or empties it.
    declared.forEach(chain -> line(":", chain, " - [0:0]"));
    for (String chain : declared) {
      written.getOrDefault(chain, List.of()).forEach(rule -> line("-A ", chain, " ", rule));
    }
    commands.forEach(this::line);
    deleted.forEach(chain -> line("-X ", chain));
    line("COMMIT");
  }

  public boolean isEmpty() {
    return text.isEmpty();
  }

  /** The chains that it writes or deletes. */
  public Set<String> chains(IptablesTable table) {
    return touched.getOrDefault(table, Set.of());
  }

  @Override
  public String toString() {
    return text.toString();
  }

  private void line(String... pieces) {
    for (String piece : pieces) {
      text.append(piece);
    }
    text.append('\n');
  }
}
