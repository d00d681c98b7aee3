package dev.portico.operator.apiservice;

import dev.portico.operator.apiservice.diagnosis.DampedProbeResult;
import dev.portico.operator.apiservice.diagnosis.ProbeResult;
import dev.portico.operator.apiservice.diagnosis.ProbeTarget;
import dev.portico.operator.apiservice.diagnosis.ProbeTiming;
import dev.portico.operator.apiservice.probe.ProbeRequest;
import dev.portico.operator.apiservice.probe.Prober;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/**
 * Probes the endpoints of one API, each on a schedule of its own, so that none waits for another.
 */
final class ProbeScheduler {
  /** What a reconcile wants probed. */
  record Targets(List<ProbeTarget> endpoints, ProbeRequest request, ProbeTiming timing) {}

  private final Prober prober;
  private final ScheduledExecutorService timer;
  private final Clock clock;
  private final BiConsumer<ProbeScheduler, Duration> resultListener;
  private Map<ProbeTarget, EndpointProbe> probes = Map.of();

  /**
   * Probes nothing until it is given targets.
   *
   * @param resultListener is told how long each probe took, once its result is visible
   */
  ProbeScheduler(
      Prober prober,
      ScheduledExecutorService timer,
      Clock clock,
      BiConsumer<ProbeScheduler, Duration> resultListener) {
    this.prober = prober;
    this.timer = timer;
    this.clock = clock;
    this.resultListener = resultListener;
  }

  /**
   * Starts on new endpoints and drops the others.
   *
   * @return their confirmed results, or nothing while first results are still awaited
   */
  synchronized Optional<Map<ProbeTarget, ProbeResult>> update(Targets targets) {
    // Endpoints that appear during a wait do not extend it, or churn could make it endless.
    boolean waiting =
        targets.endpoints().stream()
            .map(probes::get)
            .anyMatch(probe -> probe != null && probe.isAwaited());
    Map<ProbeTarget, EndpointProbe> next = new HashMap<>();
    Map<ProbeTarget, ProbeResult> results = new HashMap<>();
    for (ProbeTarget target : targets.endpoints()) {
      EndpointProbe probe = probeFor(target, targets, !waiting);
      next.put(target, probe);
      probe.damped.confirmed().ifPresent(result -> results.put(target, result));
    }
    replaceProbes(next);
    boolean premature =
        next.values().stream().anyMatch(EndpointProbe::isAwaited)
            || (results.isEmpty() && !next.isEmpty());
    return premature ? Optional.empty() : Optional.of(results);
  }

  /** Brings forward each endpoint's next probe, if it is due later. */
  synchronized void probeBy(Instant deadline) {
    probes.values().forEach(probe -> probe.probeBy(deadline));
  }

  synchronized void stop() {
    replaceProbes(Map.of());
  }

  private EndpointProbe probeFor(ProbeTarget target, Targets targets, boolean awaited) {
    EndpointProbe old = probes.get(target);
    if (old != null
        && old.request.equals(targets.request())
        && old.timing.equals(targets.timing())) {
      return old;
    }
    EndpointProbe probe =
        old != null && old.request.serverName().equals(targets.request().serverName())
            ? new EndpointProbe(target, targets, old.damped, old.awaited)
            : new EndpointProbe(target, targets, DampedProbeResult.NONE, awaited);
    probe.schedule(Duration.ZERO);
    return probe;
  }

  private void replaceProbes(Map<ProbeTarget, EndpointProbe> next) {
    probes.values().stream()
        .filter(probe -> !probe.equals(next.get(probe.target)))
        .forEach(probe -> probe.due.cancel(false));
    probes = next;
  }

  /** The probes of one endpoint. Guarded by the scheduler's lock. */
  private final class EndpointProbe {
    private final ProbeTarget target;
    private final ProbeRequest request;
    private final ProbeTiming timing;
    private final boolean awaited;
    private DampedProbeResult damped;
    private Future<?> due = CompletableFuture.completedFuture(null);
    private Instant dueAt = Instant.MIN;
    private Instant endedAt = Instant.EPOCH;
    private boolean probing;

    EndpointProbe(ProbeTarget target, Targets targets, DampedProbeResult damped, boolean awaited) {
      this.target = target;
      this.request = targets.request();
      this.timing = targets.timing();
      this.damped = damped;
      this.awaited = awaited;
    }

    boolean isAwaited() {
      return awaited && damped.confirmed().isEmpty();
    }

    void probeBy(Instant deadline) {
      Instant at = Collections.max(List.of(deadline, endedAt.plus(ProbeTiming.QUICK)));
      if (!probing && at.isBefore(dueAt)) {
        due.cancel(false);
        schedule(Duration.between(clock.instant(), at));
      }
    }

    void schedule(Duration delay) {
      dueAt = clock.instant().plus(delay);
      due = timer.schedule(this::probe, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a probe never ends in an error
    private void probe() {
      synchronized (ProbeScheduler.this) {
        if (probing || !isCurrent()) {
          return;
        }
        probing = true;
      }
      long start = System.nanoTime();
      prober
          .probe(target, request)
          .thenAcceptAsync(
              result -> onResult(result, Duration.ofNanos(System.nanoTime() - start)), timer);
    }

    private void onResult(ProbeResult result, Duration took) {
      synchronized (ProbeScheduler.this) {
        if (!isCurrent()) {
          return;
        }
        probing = false;
        endedAt = clock.instant();
        damped = damped.after(result, timing);
        due.cancel(false);
        schedule(damped.untilNextProbe(timing));
      }
      resultListener.accept(ProbeScheduler.this, took);
    }

    private boolean isCurrent() {
      return equals(probes.get(target));
    }
  }
}
