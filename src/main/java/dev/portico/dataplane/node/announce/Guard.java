package dev.portico.dataplane.node.announce;

import dev.portico.address.plan.AddressUse;
import dev.portico.dataplane.node.Programs;
import dev.portico.dataplane.node.announce.plan.GuardRules;
import dev.portico.dataplane.node.iptables.Backend;
import dev.portico.routing.Family;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Keeps one family's {@link GuardRules} in the kernel, also after someone has flushed them. */
final class Guard {
  private static final long CHECK_MILLIS = 5000;

  private final Family family;
  private final Backend backend;
  private Optional<Map<InetAddress, Set<AddressUse.Port>>> applied = Optional.empty();
  private List<String> saved = List.of();
  private long checkedAt;

  Guard(Family family, Backend backend) {
    this.family = family;
    this.backend = backend;
  }

  /** From both backends. */
  static void removeAll() throws IOException, InterruptedException {
    for (Family family : Family.values()) {
      for (Backend backend : Backend.values()) {
        new Guard(family, backend).remove();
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
      new Guard(family, backend.other()).remove();
    }
    applied = Optional.of(held);
    checkedAt = now;
  }

  boolean isEmpty() {
    return applied.filter(Map::isEmpty).isPresent();
  }

  private void remove() throws IOException, InterruptedException {
    // Merely reading a legacy table would create it.
    Path tables =
        Path.of("/proc/net", family == Family.IPV4 ? "ip_tables_names" : "ip6_tables_names");
    if (backend == Backend.LEGACY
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
    return GuardRules.within(run("", "-save", "-t", "mangle"));
  }

  private void write(String script) throws IOException, InterruptedException {
    if (!script.isEmpty()) {
      run(script, "-restore", "--noflush", "-w", "5");
    }
  }

  private String run(String input, String suffix, String... options)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(options));
    command.add(0, backend.program(family) + suffix);
    return Programs.run(command, input).orThrow();
  }
}
