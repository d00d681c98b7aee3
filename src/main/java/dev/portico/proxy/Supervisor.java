package dev.portico.proxy;

import dev.portico.api.HaproxyReport;
import dev.portico.proxy.engine.HaproxyEngine;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** The one thread that drives the engine: takes a batch, applies it, reports, and tidies up. */
final class Supervisor {
  private static final Duration TICK = Duration.ofMillis(100);

  private final ChangeQueue queue;
  private final HaproxyEngine engine;
  private final ExternalNameResolver externalNames;
  private final SavedLoadBalancerSpec savedSpec;
  private final Consumer<HaproxyReport> reports;
  private volatile boolean stopped;
  private OptionalLong applied = OptionalLong.empty();
  private long served;

  Supervisor(
      ChangeQueue queue,
      HaproxyEngine engine,
      ExternalNameResolver externalNames,
      SavedLoadBalancerSpec savedSpec,
      Consumer<HaproxyReport> reports) {
    this.queue = queue;
    this.engine = engine;
    this.externalNames = externalNames;
    this.savedSpec = savedSpec;
    this.reports = reports;
  }

  /** Returns after {@link #stop}, and throws if HAProxy cannot be kept running. */
  void run() throws IOException, InterruptedException {
    engine.start();
    while (!stopped) {
      Optional<ChangeQueue.Batch> batch = queue.take(TICK);
      if (batch.isPresent()) {
        engine.apply(batch.get().changes());
        applied = OptionalLong.of(batch.get().revision());
        if (batch.get().listed()) {
          served = 0;
        }
        // Before the upkeep, which may be a reload that this batch does not depend on.
        if (engine.isCurrent()) {
          report();
        }
        batch.get().changes().loadBalancer().ifPresent(savedSpec::save);
      }
      // A reload would swap the last good files' addresses for names that have none yet.
      if (engine.isCurrent() || externalNames.isSettled()) {
        engine.maintain();
      }
      report();
      externalNames.retain(engine.externalNames());
    }
  }

  void stop() {
    stopped = true;
  }

  private void report() {
    if (applied.isPresent()) {
      if (engine.isCurrent() && externalNames.isSettled()) {
        served = applied.getAsLong();
      }
      reports.accept(engine.report(served).withExternalNameFaults(externalNames.faults()));
    }
  }
}
