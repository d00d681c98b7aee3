package dev.portico.operator.apiservice;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.operator.apiservice.diagnosis.ProbeResult;
import dev.portico.operator.apiservice.diagnosis.ProbeTarget;
import dev.portico.operator.apiservice.probe.Prober;
import dev.portico.problem.ObjectKey;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Consumer;

/** The probe schedulers of all monitored APIs. They run only while this process leads. */
@Singleton
final class ProbeSchedulers {
  private final Prober prober;
  private final Clock clock;
  private final ApiServiceMeters meters;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, DaemonThreads.named("probes"));
  private final Map<String, ProbeScheduler> schedulers = new HashMap<>();
  private Optional<Consumer<ObjectKey>> trigger = Optional.empty();

  ProbeSchedulers(Vertx vertx, Clock clock, ApiServiceMeters meters) {
    this.prober = new Prober(vertx, clock);
    this.clock = clock;
    this.meters = meters;
    timer.setRemoveOnCancelPolicy(true);
  }

  /**
   * Begins a term, in which each result triggers a reconcile of its API. What it returns ends the
   * term.
   */
  synchronized Runnable open(Consumer<ObjectKey> listener) {
    trigger = Optional.of(listener);
    return this::close;
  }

  synchronized boolean isOpen() {
    return trigger.isPresent();
  }

  /** See {@link ProbeScheduler#update}. */
  synchronized Optional<Map<ProbeTarget, ProbeResult>> update(
      String api, ProbeScheduler.Targets targets) {
    if (!isOpen()) {
      return Optional.empty();
    }
    return schedulers
        .computeIfAbsent(
            api,
            name ->
                new ProbeScheduler(
                    prober, timer, clock, (from, took) -> onResult(name, from, took)))
        .update(targets);
  }

  synchronized void probeBy(String api, Instant deadline) {
    Optional.ofNullable(schedulers.get(api)).ifPresent(scheduler -> scheduler.probeBy(deadline));
  }

  synchronized void remove(String api) {
    Optional.ofNullable(schedulers.remove(api)).ifPresent(ProbeScheduler::stop);
  }

  private void onResult(String api, ProbeScheduler from, Duration took) {
    Optional<Consumer<ObjectKey>> listener;
    synchronized (this) {
      // A late result must not bring back the metrics of an API that is gone.
      if (!from.equals(schedulers.get(api))) {
        return;
      }
      meters.probed(api, took);
      listener = trigger;
    }
    listener.ifPresent(each -> each.accept(ObjectKey.clusterScoped(api)));
  }

  private synchronized void close() {
    trigger = Optional.empty();
    List.copyOf(schedulers.keySet()).forEach(this::remove);
  }
}
