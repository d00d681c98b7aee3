package dev.portico.proxy.engine;

import dev.portico.proxy.config.BackendLayout;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.config.TlsFiles;
import dev.portico.proxy.config.UpdateFilter;
import dev.portico.proxy.process.RuntimeApi;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;

/** What the serving process needs now and then: its meters read, and what is unused removed. */
final class EngineUpkeep {
  private final DesiredConfig desired;
  private final TrafficMeters traffic;
  private final DrainTimeouts drainTimeouts = new DrainTimeouts();
  private final DrainedBackends drained;

  EngineUpkeep(DesiredConfig desired, MeterRegistry registry) {
    this.desired = desired;
    traffic = new TrafficMeters(registry);
    drained = new DrainedBackends(desired.backends());
  }

  /** Also keeps the connection from timing out. The layout has the backends that may be read. */
  void readMeters(RuntimeApi api, BackendLayout layout) throws IOException {
    traffic.read(api, () -> desired.backends().inUse(layout));
  }

  void sweep(RuntimeApi api, UpdateFilter filter, BackendLayout layout) throws IOException {
    api.run(
        filter.filter(drainTimeouts.overdue(desired.backends().drainLimits(), System.nanoTime())));
    // In this order, a server is deleted no sooner than a sweep after its route went.
    drained.beginRound(layout);
    drained.remove(api);
    for (String file : desired.takeUnusedTlsFiles()) {
      // A refusal leaves only some memory in use, until the next reload.
      api.ask(
          RuntimeCommand.of(TlsFiles.isKeyPair(file) ? "del ssl cert" : "del ssl ca-file", file));
    }
    if (filter.hasPassedAll()) {
      api.run(filter.filter(desired.sweep()));
      desired.markUnused();
    }
  }

  /** Goes on with what the last sweep had no time for. */
  void continueSweep(RuntimeApi api) throws IOException {
    drained.remove(api);
  }

  void reloaded() {
    drained.endRound();
  }
}
