package dev.portico.apiservice;

import dev.portico.api.ObjectKey;
import dev.portico.apiservice.plan.Destination;
import dev.portico.apiservice.plan.Reading;
import dev.portico.apiservice.probe.Prober;
import dev.portico.kube.client.Threads;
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

/** The patrols of all monitored APIs. They run only while this process leads. */
@Singleton
final class Patrols {
  private final Prober prober;
  private final Clock clock;
  private final ApiMeters meters;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Threads.named("probes"));
  private final Map<String, Patrol> patrols = new HashMap<>();
  private Optional<Consumer<ObjectKey>> wake = Optional.empty();

  Patrols(Vertx vertx, Clock clock, ApiMeters meters) {
    this.prober = new Prober(vertx, clock);
    this.clock = clock;
    this.meters = meters;
    timer.setRemoveOnCancelPolicy(true);
  }

  /** Begins a term, in which each reading wakes its API. What it returns ends the term. */
  synchronized Runnable open(Consumer<ObjectKey> onReading) {
    wake = Optional.of(onReading);
    return this::close;
  }

  synchronized boolean isOpen() {
    return wake.isPresent();
  }

  /** See {@link Patrol#follow}. */
  synchronized Optional<Map<Destination, Reading>> follow(String api, Patrol.Orders orders) {
    if (!isOpen()) {
      return Optional.empty();
    }
    return patrols
        .computeIfAbsent(
            api, name -> new Patrol(prober, timer, clock, (from, took) -> read(name, from, took)))
        .follow(orders);
  }

  synchronized void probeBy(String api, Instant deadline) {
    Optional.ofNullable(patrols.get(api)).ifPresent(patrol -> patrol.probeBy(deadline));
  }

  synchronized void dismiss(String api) {
    Optional.ofNullable(patrols.remove(api)).ifPresent(Patrol::stop);
  }

  private void read(String api, Patrol from, Duration took) {
    Optional<Consumer<ObjectKey>> listener;
    synchronized (this) {
      // A late reading must not bring back the metrics of an API that is gone.
      if (!from.equals(patrols.get(api))) {
        return;
      }
      meters.probed(api, took);
      listener = wake;
    }
    listener.ifPresent(each -> each.accept(ObjectKey.clusterScoped(api)));
  }

  private synchronized void close() {
    wake = Optional.empty();
    List.copyOf(patrols.keySet()).forEach(this::dismiss);
  }
}
