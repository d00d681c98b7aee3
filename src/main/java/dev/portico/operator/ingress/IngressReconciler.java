package dev.portico.operator.ingress;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.NamespaceShares;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.operator.ingress.translate.IngressPlan;
import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.operator.routetable.RouteTableWriter;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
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
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Sees every Ingress, unfiltered: a filter would drop the edit that moves one to another class, and
 * the SDK's Cleaner would put a finalizer on other controllers' Ingresses.
 */
@Singleton
@ControllerConfiguration(
    name = "ingress",
    generationAwareEventProcessing = false,
    fieldManager = StoredNames.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class IngressReconciler extends SharedKindReconciler<Ingress> {
  private static final Duration RECHECK = Duration.ofSeconds(2);

  /** An Ingress with the most paths takes all of its namespace's share. */
  private static final int PATHS_PER_SHARE = 64;

  private final NamespaceShares shares = new NamespaceShares();
  private final WatchCache<Ingress> ingresses;
  private final IngressTriggers triggers;
  private final IngressPlanWriter planWriter;
  private final IngressFinalizer finalizer;
  private final IngressTables tables;
  private final ClusterView cluster;
  private final EventRecorder events;
  private final Clock clock;
  private final ReconcileErrors errors;

  IngressReconciler(
      OperatorCaches caches,
      IngressTriggers triggers,
      IngressPlanWriter planWriter,
      IngressFinalizer finalizer,
      IngressTables tables,
      ClusterView cluster,
      EventRecorder events,
      Clock clock) {
    this.triggers = triggers;
    this.planWriter = planWriter;
    this.finalizer = finalizer;
    this.tables = tables;
    this.cluster = cluster;
    this.events = events;
    this.clock = clock;
    errors = new ReconcileErrors(caches.ingresses(), clock);
    ingresses = caches.ingresses();
    ingresses.listenFromNow(
        change -> {
          if (change.after().isEmpty()) {
            shares.forget(change.key());
          }
        });
  }

  @Override
  public List<EventSource<?, Ingress>> prepareEventSources(EventSourceContext<Ingress> context) {
    List<EventSource<?, Ingress>> sources = triggers.eventSources(planWriter.followUps);
    sources.add(shares.eventSource());
    return sources;
  }

  @Override
  protected UpdateControl<Ingress> reconcilePresent(Ingress ingress, Context<Ingress> context) {
    ObjectKey key = ObjectKey.of(ingress);
    int weight = 1 + RuleTranslator.pathCount(ingress) / PATHS_PER_SHARE;
    if (!shares.enter(key, weight, planWriter.followUps.passBegins(key))) {
      if (ingresses.get(key).isEmpty()) {
        shares.forget(key);
      }
      return UpdateControl.noUpdate();
    }
    try {
      AtomicBoolean waits = new AtomicBoolean();
      UpdateControl<Ingress> control =
          errors.reconcile(
              ingress,
              () -> waits.set(reconcileOnce(ingress, context)),
              problem -> planWriter.tables.showFailure(ingress, problem, context));
      return waits.get() ? control.rescheduleAfter(RECHECK) : control;
    } finally {
      planWriter.followUps.passEnded(key);
      shares.leave(key);
    }
  }

  /** Returns whether the Ingress waits for something that no event will announce. */
  private boolean reconcileOnce(Ingress ingress, Context<Ingress> context) {
    ObjectKey key = ObjectKey.of(ingress);
    Optional<RouteTable> previous = tables.latest(key);
    IngressOwnership ownership =
        ingress.isMarkedForDeletion()
            ? new IngressOwnership.Foreign()
            : IngressAdoption.of(ingress, previous, cluster);
    Instant now = clock.instant();
    RouteTableWriter<Ingress> writer = planWriter.tables;
    boolean trusted = writer.trustsRevisions();
    IngressPlan plan =
        IngressPlan.of(
                ingress, ownership, previous, cluster, tables.rivals(), writer::isAvailable, now)
            .orElse(null);
    if (plan == null) {
      IngressAdoption.ingressGceConflict(ingress, cluster)
          .ifPresent(problem -> events.warn(ingress, problem));
      if (finalizer.awaitsClass(ingress, now)) {
        return true;
      }
      finalizer.release(ingress);
      return false;
    }
    planWriter.apply(ingress, ownership, plan, previous, context);
    return plan.restore() != IngressPlan.Restore.NOTHING
        || (!(trusted && writer.trustsRevisions())
            && tables.latest(key).filter(RouteTable::awaitsDataPlane).isPresent());
  }
}
