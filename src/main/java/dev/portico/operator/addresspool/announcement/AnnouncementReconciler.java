package dev.portico.operator.addresspool.announcement;

import dev.portico.api.AddressPool;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.core.Services;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.kube.watch.Watches;
import dev.portico.net.IpAddress;
import dev.portico.operator.addresspool.announcement.status.AnnouncementStatus;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AnnouncedAddress;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Keeps one condition in the status of each Service that has an address in a Layer2 pool. */
@Singleton
@ControllerConfiguration(
    name = "announcement",
    generationAwareEventProcessing = false,
    fieldManager = AnnouncerReport.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class AnnouncementReconciler extends SharedKindReconciler<Service> {
  /** Polling is needed because an agent that stops renewing its Lease causes no event. */
  private static final Duration RECHECK = Duration.ofSeconds(3);

  private static final Duration GRACE_PERIOD = Duration.ofSeconds(2);

  private final OperatorCaches caches;
  private final Watches watches;
  private final ApiConnection api;
  private final AnnouncerLeaseCache announcers;
  private final Clock clock;
  private final ReconcileErrors errors;
  private final WatchCache<AddressPool> pools;
  private final CacheIndex<IpAddress, Service> byAddress;
  private final Map<ObjectKey, Instant> unannouncedSince = new ConcurrentHashMap<>();

  AnnouncementReconciler(
      OperatorCaches caches,
      Watches watches,
      ApiConnection api,
      AnnouncerLeaseCache announcers,
      Clock clock) {
    this.caches = caches;
    this.watches = watches;
    this.api = api;
    this.announcers = announcers;
    this.clock = clock;
    errors = new ReconcileErrors(caches.services(), clock);
    pools = watches.shared(AddressPool.class);
    byAddress = caches.services().index(ServiceAddresses::addressesOf);
    caches.services().listenFromNow(this::forgetIfDeleted);
  }

  /** A change to a pool, a Service or a Lease wakes the Services on the affected addresses. */
  @Override
  public List<EventSource<?, Service>> prepareEventSources(EventSourceContext<Service> context) {
    return List.of(
        CacheEventSource.on(
            pools,
            change ->
                change.alters(ActivePool::of) ? servicesUsing(byAddress.keys()) : Stream.empty()),
        CacheEventSource.on(
            caches.services(),
            change ->
                change
                    .versions()
                    .flatMap(service -> servicesUsing(ServiceAddresses.addressesOf(service)))),
        CacheEventSource.on(
            announcers.leases(), change -> servicesUsing(addressesWithChangedRole(change))));
  }

  @Override
  protected UpdateControl<Service> reconcilePresent(Service service, Context<Service> context) {
    List<IpAddress> claimed = ServiceAddresses.addressesOf(service);
    List<AnnouncedAddress> addresses =
        claimed.isEmpty()
            ? List.of()
            : AnnouncedAddress.of(
                service,
                ActivePools.of(pools.list()),
                ServicesByAddress.using(claimed, byAddress::get));
    UpdateControl<Service> control = UpdateControl.noUpdate();
    // A failed status write cannot be reported in that status, so it is only logged.
    return errors
        .guard(service, () -> updateCondition(service, addresses), problem -> {})
        .or(() -> Optional.of(RECHECK).filter(unused -> !addresses.isEmpty()))
        .map(control::rescheduleAfter)
        .orElse(control);
  }

  private void updateCondition(Service service, List<AnnouncedAddress> addresses) {
    Optional<Condition> before = Services.condition(service, AnnouncementStatus.CONDITION);
    Optional<Condition> after =
        addresses.isEmpty()
            ? Optional.empty()
            : Optional.of(
                AnnouncementStatus.of(addresses, announcers.all(), caches.nodes().list())
                    .condition(before, clock.instant()));
    boolean unannounced = after.filter(each -> !"True".equals(each.getStatus())).isPresent();
    if (!unannounced) {
      unannouncedSince.remove(ObjectKey.of(service));
    }
    if (after.equals(before)
        || (unannounced && (!hasLasted(ObjectKey.of(service)) || announcers.isBehind()))) {
      return;
    }
    watches.remember(AnnouncedCondition.write(api, service, after));
  }

  /** Whether the grace period has passed. It avoids a write for each stage of a short election. */
  private boolean hasLasted(ObjectKey service) {
    Instant now = clock.instant();
    return !unannouncedSince.computeIfAbsent(service, key -> now).plus(GRACE_PERIOD).isAfter(now);
  }

  private void forgetIfDeleted(WatchEvent<Service> change) {
    if (change.after().isEmpty()) {
      unannouncedSince.remove(change.key());
    }
  }

  private static List<IpAddress> addressesWithChangedRole(WatchEvent<Lease> change) {
    List<AnnouncerReport> versions =
        change
            .ifAlters(lease -> lease.getMetadata().getAnnotations())
            .map(AnnouncerReport::of)
            .toList();
    return versions.stream()
        .flatMap(report -> report.roles().keySet().stream())
        .filter(
            each ->
                versions.size() == 1
                    || versions.get(0).roleFor(each) != versions.get(1).roleFor(each))
        .toList();
  }

  private Stream<ObjectKey> servicesUsing(Collection<IpAddress> addresses) {
    return addresses.stream().flatMap(address -> CacheEventSource.keys(byAddress.get(address)));
  }
}
