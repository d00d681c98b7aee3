package dev.portico.proxy.engine;

import dev.portico.proxy.config.BackendAssignments;
import dev.portico.proxy.config.BackendLayout;
import dev.portico.proxy.config.BackendServer;
import dev.portico.proxy.config.BackendSlot;
import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.process.RuntimeApi;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Deletes the servers and frees the backends that have drained, for a short time at each call. */
final class DrainedBackends {
  /** Bounds the time for which tidying up can delay a change. */
  private static final Duration BUDGET = Duration.ofMillis(25);

  private final BackendAssignments backends;

  /** What is left of this round, so that those which never drain cannot use up every call. */
  private final Deque<BackendSlot> due = new ArrayDeque<>();

  /** The servers of one backend that had no connection when it was read. */
  private final Deque<BackendServer> idle = new ArrayDeque<>();

  DrainedBackends(BackendAssignments backends) {
    this.backends = backends;
  }

  /** Whether the last call ran out of time. */
  boolean isBehind() {
    return !due.isEmpty() || !idle.isEmpty();
  }

  /** Begins a round over what is draining now, unless one is under way. */
  void beginRound(BackendLayout layout) {
    if (!isBehind()) {
      backends.drainingBackends().stream().filter(layout::has).forEach(due::add);
    }
  }

  /** What was read of a process says nothing of the next. */
  void endRound() {
    due.clear();
    idle.clear();
  }

  void remove(RuntimeApi api) throws IOException {
    long deadline = System.nanoTime() + BUDGET.toNanos();
    while (isBehind() && System.nanoTime() - deadline < 0) {
      if (idle.isEmpty()) {
        read(api, due.removeFirst());
      } else {
        BackendServer server = idle.removeFirst();
        if (backends.isDraining(server) && server.delete().succeeded(api.ask(server.delete()))) {
          backends.drained(server);
        }
      }
    }
  }

  /** "del server" checks too, but would close a connection that a client may yet use. */
  private void read(RuntimeApi api, BackendSlot slot) throws IOException {
    if (backends.isEmptied(slot)) {
      String stat = api.ask(RuntimeCommand.of("show stat", slot.name(), "2", "-1"));
      if (Long.valueOf(0).equals(StatRow.first(stat).numbers().get("scur"))) {
        backends.drained(slot);
      }
      return;
    }
    Set<String> unused =
        withoutConnections(api.ask(RuntimeCommand.of("show servers conn", slot.name())));
    // HAProxy looks for each from the start of its list.
    backends.drainingServers(slot).stream()
        .filter(server -> unused.contains(server.path()))
        .sorted(Comparator.comparingInt(BackendServer::index))
        .forEach(idle::add);
  }

  /** Finds the columns by their headings, since later versions have more of them. */
  private static Set<String> withoutConnections(String table) throws IOException {
    List<String> headings =
        List.of(table.lines().findFirst().orElse("").replaceFirst("^# ", "").split(" ", -1));
    int used = headings.indexOf("used_cur");
    int idle = headings.indexOf("idle_cur");
    if (used < 0 || idle < 0) {
      throw new IOException("HAProxy does not report its servers' connections");
    }
    return table
        .lines()
        .skip(1)
        .map(line -> line.split(" ", -1))
        .filter(cells -> cells.length > Math.max(used, idle))
        .filter(cells -> cells[used].equals("0") && cells[idle].equals("0"))
        .map(cells -> cells[0])
        .collect(Collectors.toSet());
  }
}
