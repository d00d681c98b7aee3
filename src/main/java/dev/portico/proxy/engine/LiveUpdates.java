package dev.portico.proxy.engine;

import dev.portico.proxy.config.BackendAssignments;
import dev.portico.proxy.config.BackendServer;
import dev.portico.proxy.config.BackendSlot;
import dev.portico.proxy.config.CrtList;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.PemCheck;
import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.process.RuntimeApi;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The changes to a running process that depend on its replies. */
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

  void apply(DesiredConfig.Steps steps) throws IOException {
    api.run(steps.prerequisites());
    api.run(steps.certificates().additions());
    api.run(steps.routes());
    delete(steps.certificates().obsolete());
    api.run(steps.certificates().unloads());
  }

  /** Goes as far as a line in the list, because some faults, such as a weak key, show only then. */
  PemCheck checkKeyPair(PemBundle pair) throws IOException {
    List<RuntimeCommand> commands = new ArrayList<>(CrtList.load(TRIAL_STORE, pair));
    commands.add(CrtList.addLine(TRIAL_LINE));
    for (RuntimeCommand command : commands) {
      String reply = api.ask(command);
      if (!command.succeeded(reply)) {
        api.ask(RuntimeCommand.of("abort ssl cert", TRIAL_STORE));
        api.run(List.of(CrtList.unload(TRIAL_STORE)));
        return refusal(reply);
      }
    }
    api.run(List.of(CrtList.deleteLine(TRIAL_STORE), CrtList.unload(TRIAL_STORE)));
    return new PemCheck.Accepted();
  }

  /** Deletes the servers and frees the backends that have drained, as far as time allows. */
  void removeDrained(BackendAssignments backends) throws IOException {
    long deadline = System.nanoTime() + SWEEP_BUDGET.toNanos();
    for (BackendSlot slot : shuffled(backends.emptiedBackends())) {
      if (System.nanoTime() - deadline < 0 && hasNoRequest(slot)) {
        backends.drained(slot);
      }
    }
    for (BackendServer server : shuffled(backends.drainingServers())) {
      if (System.nanoTime() - deadline < 0
          && hasNoConnection(server)
          && server.delete().succeeded(api.ask(server.delete()))) {
        backends.drained(server);
      }
    }
    for (String file : backends.takeUnusedAuthorities()) {
      // A refusal leaves only some memory in use, until the next reload.
      api.ask(RuntimeCommand.of("del ssl ca-file", file));
    }
  }

  /** The file may be there already, from an earlier use. Its name is a hash of its content. */
  PemCheck loadAuthorities(String file, String pem) throws IOException {
    if (api.ask(RuntimeCommand.of("new ssl ca-file", file)).contains("already exists")) {
      return new PemCheck.Accepted();
    }
    String reply = api.ask(RuntimeCommand.of("set ssl ca-file", file).with(pem));
    if (reply.contains("transaction created")) {
      reply = api.ask(RuntimeCommand.of("commit ssl ca-file", file));
      if (reply.contains("Success!")) {
        return new PemCheck.Accepted();
      }
    }
    api.ask(RuntimeCommand.of("abort ssl ca-file", file));
    api.ask(RuntimeCommand.of("del ssl ca-file", file));
    return refusal(reply);
  }

  private static PemCheck refusal(String reply) {
    String reason = reply.replaceAll("\\s+", " ");
    return new PemCheck.Refused(reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH)));
  }

  /** A pair with one line needs no number, which spares reading the whole list. */
  private void delete(List<CrtList.Line> lines) throws IOException {
    Map<String, String> numbered = Map.of();
    for (CrtList.Line line : lines) {
      if (numbered.isEmpty()) {
        RuntimeCommand byName = CrtList.deleteLine(line.store());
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
    api.ask(RuntimeCommand.of("show ssl crt-list -n", CrtList.FILE))
        .lines()
        .forEach(
            line -> numbered.put(line.replaceFirst(":\\d+ ", " ").strip(), line.split(" ", 2)[0]));
    return numbered;
  }

  /** "del server" checks too, but overlooks a connection that belongs to one client. */
  private boolean hasNoConnection(BackendServer server) throws IOException {
    String table = api.ask(RuntimeCommand.of("show servers conn", server.slot().name()));
    return isZero(table, " ", server.path(), "used_cur")
        && isZero(table, " ", server.path(), "idle_cur");
  }

  private boolean hasNoRequest(BackendSlot slot) throws IOException {
    String backend = slot.name();
    return isZero(
        api.ask(RuntimeCommand.of("show stat", backend, "2", "-1")), ",", backend, "scur");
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
