package dev.portico.operator.addresspool.announcement;

import dev.portico.api.AddressPool;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.core.Services;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.CallbackEventSource;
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
import dev.portico.pool.NodeEligibility;
import dev.portico.pool.NodeSubnets;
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
import java.util.concurrent.atomic.AtomicBoolean;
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
  /** For a condition that is held back. */
  private static final Duration RECHECK = Duration.ofSeconds(2);

  /** It avoids a write for each stage of a short election. */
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

  /**
   * A change to a pool, a Service, a node or an agent wakes the Services on the affected addresses.
   */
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
            announcers.leases(), change -> servicesUsing(addressesAffectedBy(change))),
        CacheEventSource.on(
            caches.nodes(),
            change ->
                change.alters(
                        node ->
                            pools.list().stream()
                                .map(pool -> NodeEligibility.isSelected(node, ActivePool.of(pool)))
                                .toList())
                    ? unannouncedSince.keySet().stream()
                    : Stream.empty()),
        CallbackEventSource.of(
            trigger ->
                announcers.onRenewalChange(
                    report -> servicesUsing(addressesAffectedBy(report)).forEach(trigger))));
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
    AtomicBoolean heldBack = new AtomicBoolean();
    // A failed status write cannot be reported in that status, so it is only logged.
    return errors
        .guard(service, () -> heldBack.set(!updateCondition(service, addresses)), problem -> {})
        .or(() -> Optional.of(RECHECK).filter(unused -> heldBack.get()))
        .map(control::rescheduleAfter)
        .orElse(control);
  }

  /** Returns whether the condition is now as it should be. */
  private boolean updateCondition(Service service, List<AnnouncedAddress> addresses) {
    Optional<Condition> before = Services.condition(service, AnnouncementStatus.CONDITION);
    Optional<Condition> after =
        addresses.isEmpty()
            ? Optional.empty()
            : Optional.of(
                AnnouncementStatus.of(addresses, announcers.all(), caches.nodes().list())
                    .condition(before, clock.instant()));
    boolean unannounced = after.filter(each -> !"True".equals(each.getStatus())).isPresent();
    ObjectKey key = ObjectKey.of(service);
    Instant now = clock.instant();
    Instant since = unannounced ? unannouncedSince.computeIfAbsent(key, unused -> now) : now;
    if (!unannounced) {
      unannouncedSince.remove(key);
    }
    if (after.equals(before)) {
      return true;
    }
    if (unannounced && (since.plus(GRACE_PERIOD).isAfter(now) || announcers.isBehind())) {
      return false;
    }
    watches.remember(AnnouncedCondition.write(api, service, after));
    return true;
  }

  private void forgetIfDeleted(WatchEvent<Service> change) {
    if (change.after().isEmpty()) {
      unannouncedSince.remove(change.key());
    }
  }

  private static List<IpAddress> addressesAffectedBy(AnnouncerReport report) {
    return Stream.concat(report.roles().keySet().stream(), broadcasts(report)).toList();
  }

  private static Stream<IpAddress> broadcasts(AnnouncerReport report) {
    return report.subnets().stream().flatMap(subnet -> NodeSubnets.broadcastOf(subnet).stream());
  }

  private static List<IpAddress> addressesAffectedBy(WatchEvent<Lease> change) {
    List<AnnouncerReport> versions =
        change
            .ifAlters(lease -> lease.getMetadata().getAnnotations())
            .map(AnnouncerReport::of)
            .toList();
    Stream<IpAddress> withChangedRole =
        versions.stream()
            .flatMap(report -> report.roles().keySet().stream())
            .filter(
                each ->
                    versions.size() == 1
                        || versions.get(0).roleFor(each) != versions.get(1).roleFor(each));
    return Stream.concat(
            withChangedRole, versions.stream().flatMap(AnnouncementReconciler::broadcasts))
        .toList();
  }

  private Stream<ObjectKey> servicesUsing(Collection<IpAddress> addresses) {
    return addresses.stream().flatMap(address -> CacheEventSource.keys(byAddress.get(address)));
  }
}
