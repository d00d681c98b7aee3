package dev.portico.proxy;

import dev.portico.api.HaproxyReport;
import dev.portico.proxy.engine.HaproxyEngine;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;

/** The one thread that drives the engine: takes a batch, applies it, reports, and tidies up. */
final class Supervisor {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration BUSY_TICK = Duration.ofMillis(3);

  private final ChangeQueue queue;
  private final HaproxyEngine engine;
  private final ExternalNameResolver externalNames;
  private final SavedLoadBalancerSpec savedSpec;
  private final Consumer<HaproxyReport> reports;
  private volatile boolean draining;
  private volatile boolean stopped;
  private boolean hasApplied;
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

  /** Returns once drained or stopped, and throws if HAProxy cannot be kept running. */
  void run() throws IOException, InterruptedException {
    engine.start();
    while (!stopped && !draining) {
      step();
    }
    if (draining) {
      engine.beginStop();
    }
    while (!stopped && !engine.hasStopped()) {
      step();
    }
  }

  /** Stops accepting connections, and goes on applying changes until the open ones have ended. */
  void drain() {
    draining = true;
  }

  void stop() {
    stopped = true;
  }

  private void step() throws IOException, InterruptedException {
    queue.take(engine.isBusy() ? BUSY_TICK : TICK).ifPresent(this::apply);
    // A reload would swap the last good files' addresses for names that have none yet.
    engine.maintain(engine.isCurrent() || externalNames.isSettled());
    report();
    externalNames.retain(engine.externalNames());
  }

  private void apply(ChangeQueue.Batch batch) {
    if (batch.listed()) {
      served = 0;
      engine.forgetRevisions();
    }
    long start = System.nanoTime();
    engine.apply(batch.changes(), batch.revision());
    if (hasApplied && !batch.changes().tables().isEmpty()) {
      queue.tablesTook(Duration.ofNanos(System.nanoTime() - start));
    }
    hasApplied = true;
    report();
    batch.changes().loadBalancer().ifPresent(savedSpec::save);
  }

  private void report() {
    if (hasApplied) {
      if (externalNames.isSettled()) {
        served = engine.servedRevision();
      }
      reports.accept(engine.report(served).withExternalNameFaults(externalNames.faults()));
    }
  }
}
