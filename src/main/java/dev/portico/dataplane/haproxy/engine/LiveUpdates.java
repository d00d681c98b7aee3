package dev.portico.dataplane.haproxy.engine;

import dev.portico.dataplane.haproxy.plan.Backends;
import dev.portico.dataplane.haproxy.plan.Command;
import dev.portico.dataplane.haproxy.plan.CrtList;
import dev.portico.dataplane.haproxy.plan.PemBundle;
import dev.portico.dataplane.haproxy.plan.Plan;
import dev.portico.dataplane.haproxy.plan.Server;
import dev.portico.dataplane.haproxy.plan.Slot;
import dev.portico.dataplane.haproxy.plan.Verdict;
import dev.portico.dataplane.haproxy.process.RuntimeApi;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The conversations with a running process that take more than a list of commands. */
final class LiveUpdates {
  private static final String TRIAL_STORE = "trial.pem";

  /** No host has an underscore, so the pair on trial is presented for none. */
  private static final String TRIAL_LINE = TRIAL_STORE + " _trial.invalid";

  private static final int MAX_REASON_LENGTH = 300;

  /** Bounds the time for which tidying up can delay a change. */
  private static final Duration SWEEP_BUDGET = Duration.ofMillis(25);

  private final RuntimeApi api;

  LiveUpdates(RuntimeApi api) {
    this.api = api;
  }

  void apply(Plan.Steps steps) throws IOException {
    api.run(steps.groundwork());
    api.run(steps.certificates().additions());
    api.run(steps.routes());
    delete(steps.certificates().obsolete());
    api.run(steps.certificates().unloads());
  }

  /** Goes as far as a line in the list, because some faults, such as a weak key, show only then. */
  Verdict tryOut(PemBundle pair) throws IOException {
    List<Command> commands = new ArrayList<>(CrtList.load(TRIAL_STORE, pair));
    commands.add(CrtList.addLine(TRIAL_LINE));
    for (Command command : commands) {
      String reply = api.ask(command);
      if (!command.succeeded(reply)) {
        api.ask(Command.of("abort ssl cert", TRIAL_STORE));
        api.run(List.of(CrtList.unload(TRIAL_STORE)));
        String reason = reply.replaceAll("\\s+", " ");
        return new Verdict.Refused(
            reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH)));
      }
    }
    api.run(List.of(CrtList.deleteLine(TRIAL_STORE), CrtList.unload(TRIAL_STORE)));
    return new Verdict.Accepted();
  }

  /** Deletes the servers and frees the backends that have drained, as far as time allows. */
  void collect(Backends backends) throws IOException {
    long deadline = System.nanoTime() + SWEEP_BUDGET.toNanos();
    for (Slot slot : shuffled(backends.emptiedSlots())) {
      if (System.nanoTime() - deadline < 0 && hasNoRequest(slot)) {
        backends.drained(slot);
      }
    }
    for (Server server : shuffled(backends.drainingServers())) {
      if (System.nanoTime() - deadline < 0
          && hasNoConnection(server)
          && (backends.stays(server) || server.delete().succeeded(api.ask(server.delete())))) {
        backends.drained(server);
      }
    }
  }

  /** A pair with one line needs no number, which spares reading the whole list. */
  private void delete(List<CrtList.Line> lines) throws IOException {
    Map<String, String> numbered = Map.of();
    for (CrtList.Line line : lines) {
      if (numbered.isEmpty()) {
        Command byName = CrtList.deleteLine(line.store());
        if (byName.succeeded(api.ask(byName))) {
          continue;
        }
        numbered = numberedLines();
      }
      String found = numbered.get(line.store() + " " + line.filters());
      if (found == null) {
        throw new IOException("HAProxy lists no certificate for " + line.host());
      }
      api.run(List.of(CrtList.deleteLine(found)));
    }
  }

  /** From "store filters" to "store:number". */
  private Map<String, String> numberedLines() throws IOException {
    Map<String, String> numbered = new HashMap<>();
    api.ask(Command.of("show ssl crt-list -n", CrtList.FILE))
        .lines()
        .forEach(
            line -> numbered.put(line.replaceFirst(":\\d+ ", " ").strip(), line.split(" ", 2)[0]));
    return numbered;
  }

  /** "del server" checks too, but 2.6 overlooks a connection that belongs to one client. */
  private boolean hasNoConnection(Server server) throws IOException {
    String table = api.ask(Command.of("show servers conn", server.slot().name()));
    return isZero(table, " ", server.path(), "used_cur")
        && isZero(table, " ", server.path(), "idle_cur");
  }

  private boolean hasNoRequest(Slot slot) throws IOException {
    String backend = slot.name();
    return isZero(api.ask(Command.of("show stat", backend, "2", "-1")), ",", backend, "scur");
  }

  /** Finds the column by its heading, since later versions have more of them. */
  private static boolean isZero(String table, String separator, String row, String column)
      throws IOException {
    List<List<String>> rows =
        table
            .lines()
            .map(line -> List.of(line.replaceFirst("^# ", "").split(separator, -1)))
            .toList();
    int index = rows.isEmpty() ? -1 : rows.get(0).indexOf(column);
    return rows.stream()
        .filter(cells -> index >= 0 && index < cells.size() && cells.get(0).equals(row))
        .map(cells -> cells.get(index).equals("0"))
        .findFirst()
        .orElseThrow(() -> new IOException("HAProxy reports no " + column + " for " + row));
  }

  /** So that those which never drain cannot use up every sweep. */
  private static <T> List<T> shuffled(List<T> items) {
    List<T> copy = new ArrayList<>(items);
    Collections.shuffle(copy);
    return copy;
  }
}
