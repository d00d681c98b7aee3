package dev.portico.address;

import dev.portico.address.plan.AddressPlan;
import dev.portico.address.plan.AddressSnapshot;
import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.ExternalIpNotices;
import dev.portico.api.AddressPool;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Revisions;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Events;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Carries out {@link AddressPlan}s, one pass at a time. */
@Singleton
final class Allocator implements Sweeper.Sweep {
  /** The watch's echo of an own write wakes nobody, and a reservation may end by it alone. */
  private static final Duration LOOK_AGAIN = Duration.ofMillis(500);

  /** After giving a class-less Service this many new addresses, Portico yields to the remover. */
  private static final int MAX_RESTORES = 3;

  /** An admission policy that refuses a write sends no event when it is mended. */
  private static final Duration AFTER_REFUSAL = Duration.ofMinutes(1);

  private record Pause(long revision, Instant until) {}

  private final AddressCaches caches;
  private final ApiWriter writer;
  private final ServiceStatusWriter statuses;
  private final Events events;
  private final Clock clock;
  private final Failures poolFailures;
  private final Failures serviceFailures;
  private final Map<ObjectKey, Integer> restores = new ConcurrentHashMap<>();

  /** Pools have no namespace and Services have one, so their keys differ. */
  private final Map<ObjectKey, Pause> pauses = new HashMap<>();

  Allocator(
      AddressCaches caches,
      ApiConnection api,
      Watches watches,
      ApiWriter writer,
      Events events,
      Clock clock) {
    this.caches = caches;
    this.writer = writer;
    this.events = events;
    this.clock = clock;
    statuses = new ServiceStatusWriter(api, watches);
    poolFailures = new Failures(caches.pools, clock);
    serviceFailures = new Failures(caches.services, clock);
    caches.services.listenFromNow(
        change -> {
          if (change.after().filter(AddressUse::isLoadBalancer).isEmpty()) {
            restores.remove(change.key());
          }
        });
  }

  /** Without a pool nothing is reconciled, but a Service that wants one is still told so. */
  @Override
  public void sweep() {
    if (caches.pools.list().isEmpty()) {
      pass();
    }
  }

  /** Returns when to make another pass, even if nothing changes. */
  synchronized Optional<Duration> pass() {
    Instant now = clock.instant();
    pauses.values().removeIf(pause -> !pause.until().isAfter(now));
    AddressSnapshot snapshot = caches.snapshot(contested());
    AddressPlan plan = AddressPlan.of(snapshot, now).orElse(null);
    if (plan == null) {
      return Optional.of(LOOK_AGAIN);
    }
    plan.pools().forEach(update -> attempt(poolFailures, update.pool(), () -> write(update)));
    plan.services()
        .forEach(update -> attempt(serviceFailures, update.service(), () -> write(update)));
    Stream.concat(
            plan.notices().stream(),
            ExternalIpNotices.of(snapshot.services(), plan.inForce(), caches.agent()).stream())
        .forEach(notice -> events.warn(notice.service(), notice.problem()));
    return plan.hasReservations()
        ? Optional.of(LOOK_AGAIN)
        : pauses.values().stream()
            .map(pause -> Duration.between(now, pause.until()))
            .min(Comparator.naturalOrder());
  }

  /** An object whose writes fail waits by itself, and holds up no other. */
  private void attempt(Failures failures, HasMetadata object, Runnable write) {
    ObjectKey key = ObjectKey.of(object);
    Pause pause = pauses.get(key);
    if (Thread.currentThread().isInterrupted()
        || (pause != null && pause.revision() == Revisions.of(object))) {
      return;
    }
    AtomicBoolean written = new AtomicBoolean();
    Optional<Duration> retry =
        failures.guard(
            object,
            () -> {
              write.run();
              written.set(true);
            },
            problem -> events.warn(object, problem));
    if (!written.get() && !Thread.currentThread().isInterrupted()) {
      Instant until = clock.instant().plus(retry.orElse(AFTER_REFUSAL));
      pauses.put(key, new Pause(Revisions.of(object), until));
    }
  }

  private void write(AddressPlan.PoolUpdate update) {
    AddressPool pool = update.pool();
    if (update.needsFinalizer() && !pool.isMarkedForDeletion()) {
      pool = withFinalizer(pool, true);
    }
    pool = writer.replaceStatus(pool, update.status());
    if (!update.needsFinalizer()) {
      withFinalizer(pool, false);
    }
  }

  private AddressPool withFinalizer(AddressPool pool, boolean wanted) {
    if (pool.hasFinalizer(Names.FINALIZER) == wanted) {
      return pool;
    }
    List<String> finalizers = new ArrayList<>(pool.getFinalizers());
    if (!finalizers.remove(Names.FINALIZER)) {
      finalizers.add(Names.FINALIZER);
    }
    return writer.replace(pool, Map.of("/metadata/finalizers", finalizers));
  }

  private void write(AddressPlan.ServiceUpdate update) {
    statuses.write(update);
    if (update.restores()) {
      restores.merge(ObjectKey.of(update.service()), 1, Integer::sum);
    }
    update
        .condition()
        .filter(condition -> update.addresses().isPresent() && condition.getStatus().equals("True"))
        .ifPresent(
            condition ->
                events.inform(update.service(), "AddressAssigned", condition.getMessage()));
  }

  private Set<ObjectKey> contested() {
    return restores.entrySet().stream()
        .filter(entry -> entry.getValue() >= MAX_RESTORES)
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }
}
