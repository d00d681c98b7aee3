package dev.portico.dataplane.node.announce;

import dev.portico.address.plan.AddressUse;
import dev.portico.dataplane.node.announce.plan.Dialect;
import dev.portico.dataplane.node.announce.plan.GuardRules;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Keeps one family's {@link GuardRules} in the kernel, also after someone has flushed them. */
final class Guard {
  private static final long CHECK_MILLIS = 5000;
  private static final List<String> BACKENDS = List.of("nft", "legacy");

  private final Dialect dialect;
  private final String family;
  private final String backend;
  private Optional<Map<InetAddress, Set<AddressUse.Port>>> applied = Optional.empty();
  private List<String> saved = List.of();
  private long checkedAt;

  /** The backend is nft or legacy. */
  Guard(Dialect dialect, String backend) {
    this.dialect = dialect;
    this.family = dialect == Dialect.ARP ? "ip" : "ip6";
    this.backend = backend;
  }

  /** From both backends. */
  static void removeAll() throws IOException, InterruptedException {
    for (Dialect dialect : Dialect.values()) {
      for (String backend : BACKENDS) {
        new Guard(dialect, backend).remove();
      }
    }
  }

  void keep(Map<InetAddress, Set<AddressUse.Port>> held, long now)
      throws IOException, InterruptedException {
    boolean unchanged = applied.equals(Optional.of(held));
    if (unchanged && (held.isEmpty() || now - checkedAt < CHECK_MILLIS)) {
      return;
    }
    if (held.isEmpty()) {
      remove();
    } else {
      List<String> present = read();
      if (!unchanged || !present.equals(saved)) {
        write(GuardRules.script(present, held));
        saved = read();
      }
    }
    if (applied.isEmpty()) {
      // An earlier agent may have used the other backend, and its ports would be out of date.
      new Guard(dialect, BACKENDS.get(1 - BACKENDS.indexOf(backend))).remove();
    }
    applied = Optional.of(held);
    checkedAt = now;
  }

  boolean isEmpty() {
    return applied.filter(Map::isEmpty).isPresent();
  }

  private void remove() throws IOException, InterruptedException {
    // Merely reading a legacy table would create it.
    Path tables = Path.of("/proc/net", family + "_tables_names");
    if (backend.equals("legacy")
        && !(Files.exists(tables) && Files.readAllLines(tables).contains("mangle"))) {
      return;
    }
    List<String> present;
    try {
      present = read();
    } catch (IOException unsupported) {
      // A kernel without this family or backend has none of its rules either.
      return;
    }
    write(GuardRules.script(present, Map.of()));
  }

  private List<String> read() throws IOException, InterruptedException {
    return GuardRules.within(Programs.run("", program("save"), "-t", "mangle"));
  }

  private void write(String script) throws IOException, InterruptedException {
    if (!script.isEmpty()) {
      Programs.run(script, program("restore"), "--noflush", "--wait", "5");
    }
  }

  private String program(String action) {
    return family + "tables-" + backend + "-" + action;
  }
}
