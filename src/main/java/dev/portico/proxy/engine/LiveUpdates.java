package dev.portico.proxy.engine;

import dev.portico.proxy.config.CrtList;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.PemBundle;
import dev.portico.proxy.config.PemCheck;
import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.config.TlsFiles;
import dev.portico.proxy.process.RuntimeApi;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;

/** The changes to a running process that depend on its replies. */
final class LiveUpdates {
  private static final Logger LOG = Logger.getLogger(LiveUpdates.class);
  private static final String TRIAL_STORE = "trial.pem";

  /** No host has an underscore, so the pair on trial is presented for none. */
  private static final String TRIAL_LINE = TRIAL_STORE + " _trial.invalid";

  private static final int MAX_REASON_LENGTH = 300;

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
        PemCheck.Refused refused = refusal(reply);
        LOG.warnf("HAProxy refused the key pair in Secret %s: %s", pair.owner(), refused.reason());
        return refused;
      }
    }
    api.run(List.of(CrtList.deleteLine(TRIAL_STORE), CrtList.unload(TRIAL_STORE)));
    return new PemCheck.Accepted();
  }

  /** A new process has read only the files that its servers name. */
  void loadTlsFiles(Map<String, String> files) throws IOException {
    for (Map.Entry<String, String> file : files.entrySet()) {
      loadTlsFiles(file.getKey(), file.getValue());
    }
  }

  /** The file may be there already, from an earlier use. Its name is a hash of its content. */
  PemCheck loadTlsFiles(String file, String pem) throws IOException {
    if (TlsFiles.isKeyPair(file)) {
      return loadKeyPair(file, pem);
    }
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
    PemCheck.Refused refused = refusal(reply);
    LOG.warnf("HAProxy refused a CA bundle, so its backends get 503: %s", refused.reason());
    return refused;
  }

  /** Servers that name the file present the new pair from then on. */
  private PemCheck loadKeyPair(String file, String pem) throws IOException {
    api.ask(RuntimeCommand.of("new ssl cert", file));
    for (RuntimeCommand command : CrtList.replace(file, pem)) {
      String reply = api.ask(command);
      if (!command.succeeded(reply)) {
        api.ask(RuntimeCommand.of("abort ssl cert", file));
        PemCheck.Refused refused = refusal(reply);
        LOG.warnf("HAProxy refused the key pair for a backend: %s", refused.reason());
        return refused;
      }
    }
    return new PemCheck.Accepted();
  }

  private static PemCheck.Refused refusal(String reply) {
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
}
