package dev.portico.announcement;

import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.Announced;
import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pool;
import dev.portico.address.plan.Pools;
import dev.portico.address.plan.Users;
import dev.portico.announcement.plan.Verdict;
import dev.portico.api.AddressPool;
import dev.portico.api.ObjectKey;
import dev.portico.api.core.Services;
import dev.portico.dataplane.node.announce.Leases;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Change;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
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
    fieldManager = Leases.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class AnnouncementReconciler extends SharedKindReconciler<Service> {
  /** An agent's silence sends no event. */
  private static final Duration RECHECK = Duration.ofSeconds(3);

  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final OperatorCaches caches;
  private final Watches watches;
  private final ApiConnection api;
  private final Voices voices;
  private final Clock clock;
  private final Failures failures;
  private final WatchCache<AddressPool> pools;
  private final Index<IpAddress, Service> users;
  private final Map<ObjectKey, Instant> unannouncedSince = new ConcurrentHashMap<>();

  AnnouncementReconciler(
      OperatorCaches caches, Watches watches, ApiConnection api, Voices voices, Clock clock) {
    this.caches = caches;
    this.watches = watches;
    this.api = api;
    this.voices = voices;
    this.clock = clock;
    failures = new Failures(caches.services(), clock);
    pools = watches.shared(AddressPool.class);
    users = caches.services().index(AddressUse::addressesOf);
    caches
        .services()
        .listenFromNow(
            change -> {
              if (change.after().isEmpty()) {
                unannouncedSince.remove(change.key());
              }
            });
  }

  @Override
  public List<EventSource<?, Service>> prepareEventSources(EventSourceContext<Service> context) {
    return List.of(
        Trigger.on(pools, change -> change.alters(Pool::of) ? using(users.keys()) : Stream.empty()),
        Trigger.on(
            caches.services(),
            change -> change.versions().flatMap(service -> using(AddressUse.addressesOf(service)))),
        Trigger.on(voices.leases, change -> using(addressesWithNews(change))));
  }

  @Override
  protected UpdateControl<Service> reconcilePresent(Service service, Context<Service> context) {
    List<IpAddress> claimed = AddressUse.addressesOf(service);
    List<Announced> addresses =
        claimed.isEmpty()
            ? List.of()
            : Announced.of(service, Pools.of(pools.list()), Users.on(claimed, users::get));
    UpdateControl<Service> control = UpdateControl.noUpdate();
    // The write that fails is the one that would show the failure, so the log has to do.
    return failures
        .guard(service, () -> show(service, addresses), problem -> {})
        .or(() -> Optional.of(RECHECK).filter(unused -> !addresses.isEmpty()))
        .map(control::rescheduleAfter)
        .orElse(control);
  }

  private void show(Service service, List<Announced> addresses) {
    Optional<Condition> before = Services.condition(service, Verdict.CONDITION);
    Optional<Condition> after =
        addresses.isEmpty()
            ? Optional.empty()
            : Optional.of(
                Verdict.of(addresses, voices.all(), caches.nodes().list())
                    .condition(before, clock.instant()));
    boolean badNews = after.filter(each -> !"True".equals(each.getStatus())).isPresent();
    if (!badNews) {
      unannouncedSince.remove(ObjectKey.of(service));
    }
    if (after.equals(before)
        || (badNews && (!hasLasted(ObjectKey.of(service)) || voices.isBehind()))) {
      return;
    }
    watches.remember(AnnouncedCondition.write(api, service, after));
  }

  /** An election takes a moment, and its stages are not worth a write each. */
  private boolean hasLasted(ObjectKey service) {
    Instant now = clock.instant();
    return !unannouncedSince.computeIfAbsent(service, key -> now).plus(PATIENCE).isAfter(now);
  }

  private static List<IpAddress> addressesWithNews(Change<Lease> change) {
    List<Report> versions =
        change.ifAlters(lease -> lease.getMetadata().getAnnotations()).map(Report::of).toList();
    return versions.stream()
        .flatMap(report -> report.standings().keySet().stream())
        .filter(
            each -> versions.size() == 1 || versions.get(0).on(each) != versions.get(1).on(each))
        .map(IpAddress::of)
        .toList();
  }

  private Stream<ObjectKey> using(Collection<IpAddress> addresses) {
    return addresses.stream().flatMap(address -> Trigger.keys(users.get(address)));
  }
}
