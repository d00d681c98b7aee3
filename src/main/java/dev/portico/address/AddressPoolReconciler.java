package dev.portico.address;

import dev.portico.address.plan.AddressSnapshot;
import dev.portico.api.AddressPool;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.reconcile.Trigger;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Wakes the {@link Allocator}. Pools compete for addresses and share Services, so each pass covers
 * them all, and a change to anything else needs to wake only one.
 */
@Singleton
@ControllerConfiguration(
    name = "addresspool",
    fieldManager = Names.FIELD_MANAGER,
    generationAwareEventProcessing = false,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class AddressPoolReconciler extends SharedKindReconciler<AddressPool> {
  private final AddressCaches caches;
  private final Allocator allocator;

  AddressPoolReconciler(AddressCaches caches, Allocator allocator) {
    this.caches = caches;
    this.allocator = allocator;
  }

  @Override
  public List<EventSource<?, AddressPool>> prepareEventSources(
      EventSourceContext<AddressPool> context) {
    List<EventSource<?, AddressPool>> sources =
        new ArrayList<>(caches.occupants.triggers(this::onePool));
    sources.addAll(
        List.of(
            Trigger.on(
                caches.services,
                change ->
                    change.versions().anyMatch(AddressSnapshot::concerns)
                        ? onePool()
                        : Stream.empty()),
            Trigger.on(caches.agents, change -> onePool()),
            Trigger.on(
                caches.pools, change -> change.after().isEmpty() ? onePool() : Stream.empty())));
    return sources;
  }

  @Override
  protected UpdateControl<AddressPool> reconcilePresent(
      AddressPool pool, Context<AddressPool> context) {
    UpdateControl<AddressPool> control = UpdateControl.noUpdate();
    return allocator.pass().map(control::rescheduleAfter).orElse(control);
  }

  private Stream<ObjectKey> onePool() {
    return Trigger.keys(caches.pools.list()).sorted().limit(1);
  }
}
