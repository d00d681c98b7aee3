package dev.portico.operator.addresspool;

import dev.portico.api.AddressPool;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.addresspool.allocation.AllocationSnapshot;
import dev.portico.operator.addresspool.allocation.ClusterAddress;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Wakes the {@link AddressAllocator}. Pools compete for addresses and share Services, so each pass
 * covers them all, and a change to anything else needs to wake only one.
 */
@Singleton
@ControllerConfiguration(
    name = "addresspool",
    fieldManager = StoredNames.FIELD_MANAGER,
    generationAwareEventProcessing = false,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class AddressPoolReconciler extends SharedKindReconciler<AddressPool> {
  private final AddressPoolCaches caches;
  private final AddressAllocator allocator;
  private final DefaultDenyPolicy policy;

  AddressPoolReconciler(
      AddressPoolCaches caches, AddressAllocator allocator, DefaultDenyPolicy policy) {
    this.policy = policy;
    this.caches = caches;
    this.allocator = allocator;
  }

  /** Everything besides a pool's own changes that starts an allocation pass. */
  @Override
  public List<EventSource<?, AddressPool>> prepareEventSources(
      EventSourceContext<AddressPool> context) {
    ClusterAddresses cluster = caches.clusterAddresses;
    return List.of(
        wakeOn(caches.pools, change -> change.after().isEmpty()),
        wakeOn(caches.services, change -> change.versions().anyMatch(AllocationSnapshot::concerns)),
        wakeOn(caches.services, change -> cluster.touchesPools(change, ClusterAddress::of)),
        wakeOn(caches.nodes, change -> cluster.touchesPools(change, ClusterAddress::of)),
        wakeOn(caches.pods, change -> cluster.touchesPools(change, ClusterAddress::of)),
        wakeOn(caches.serviceCidrs, change -> cluster.touchesPools(change, ClusterAddress::of)),
        wakeOn(caches.agents, change -> true),
        wakeOn(policy.cache, change -> true),
        wakeOn(caches.subnets.leases(), caches.subnets::affectsSubnets));
  }

  @Override
  protected UpdateControl<AddressPool> reconcilePresent(
      AddressPool pool, Context<AddressPool> context) {
    UpdateControl<AddressPool> control = UpdateControl.noUpdate();
    return allocator.pass().map(control::rescheduleAfter).orElse(control);
  }

  private <T extends HasMetadata> EventSource<T, AddressPool> wakeOn(
      WatchCache<T> cache, Predicate<WatchEvent<T>> relevant) {
    return CacheEventSource.on(cache, change -> relevant.test(change) ? onePool() : Stream.empty());
  }

  private Stream<ObjectKey> onePool() {
    return CacheEventSource.keys(caches.pools.list()).sorted().limit(1);
  }
}
