package dev.portico.operator.addresspool;

import dev.portico.api.AddressPool;
import dev.portico.api.ResourceVersions;
import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.addresspool.allocation.AllocationPlan;
import dev.portico.operator.addresspool.allocation.AllocationSnapshot;
import dev.portico.operator.addresspool.allocation.ExternalIpNotices;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Carries out {@link AllocationPlan}s, one pass at a time. */
@Singleton
final class AddressAllocator implements Sweeper.Sweep {
  /** The operator's own writes trigger no reconcile, yet one of them can end a reservation. */
  private static final Duration RECHECK = Duration.ofMillis(500);

  /** Portico gives up on a class-less Service after its address was removed this many times. */
  private static final int MAX_RESTORES = 3;

  /** An admission policy that refuses a write sends no event when it is fixed. */
  private static final Duration AFTER_REFUSAL = Duration.ofMinutes(1);

  private record Pause(long revision, Instant until) {}

  private final AddressPoolCaches caches;
  private final ApiWriter writer;
  private final ServiceStatusWriter statuses;
  private final DefaultDenyPolicy policy;
  private final EventRecorder events;
  private final Clock clock;
  private final ReconcileErrors poolFailures;
  private final ReconcileErrors serviceFailures;
  private final ReconcileErrors policyFailures;
  private final Map<ObjectKey, Integer> restores = new ConcurrentHashMap<>();

  /** Pools have no namespace and Services have one, so their keys differ. */
  private final Map<ObjectKey, Pause> pauses = new HashMap<>();

  AddressAllocator(
      AddressPoolCaches caches,
      ApiConnection api,
      Watches watches,
      ApiWriter writer,
      DefaultDenyPolicy policy,
      EventRecorder events,
      Clock clock) {
    this.caches = caches;
    this.writer = writer;
    this.policy = policy;
    this.events = events;
    this.clock = clock;
    statuses = new ServiceStatusWriter(api, watches);
    poolFailures = new ReconcileErrors(caches.pools, clock);
    serviceFailures = new ReconcileErrors(caches.services, clock);
    policyFailures = new ReconcileErrors(policy.cache, clock);
    caches.services.listenFromNow(
        change -> {
          if (change.after().filter(ServiceAddresses::isLoadBalancer).isEmpty()) {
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
    AllocationSnapshot snapshot = caches.snapshot(contested());
    AllocationPlan plan = AllocationPlan.of(snapshot, now).orElse(null);
    if (plan == null) {
      return Optional.of(RECHECK);
    }
    // The deny policy takes effect before the last pool is removed, so no external IP slips
    // through.
    boolean poolsAllow = plan.allowsExternalIps();
    policy
        .ifOutdated(poolsAllow)
        .ifPresent(
            stale -> attempt(policyFailures, stale, () -> policy.write(stale, poolsAllow, now)));
    plan.pools().forEach(update -> attempt(poolFailures, update.pool(), () -> write(update)));
    plan.services()
        .forEach(update -> attempt(serviceFailures, update.service(), () -> write(update)));
    Stream.concat(
            plan.notices().stream(),
            ExternalIpNotices.of(snapshot.services(), plan.inForce(), caches.agent()).stream())
        .forEach(notice -> events.warn(notice.service(), notice.problem()));
    return plan.hasReservations()
        ? Optional.of(RECHECK)
        : pauses.values().stream()
            .map(pause -> Duration.between(now, pause.until()))
            .min(Comparator.naturalOrder());
  }

  /** Runs a write. An object whose writes fail backs off alone, and does not delay the others. */
  private void attempt(ReconcileErrors failures, HasMetadata object, Runnable write) {
    ObjectKey key = ObjectKey.of(object);
    Pause pause = pauses.get(key);
    if (Thread.currentThread().isInterrupted()
        || (pause != null && pause.revision() == ResourceVersions.of(object))) {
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
      pauses.put(key, new Pause(ResourceVersions.of(object), until));
    }
  }

  private void write(AllocationPlan.PoolUpdate update) {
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
    return pool.hasFinalizer(StoredNames.FINALIZER) == wanted
        ? pool
        : writer.setFinalizer(pool, wanted, Map.of());
  }

  private void write(AllocationPlan.ServiceUpdate update) {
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
