package dev.portico.ingress;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.ingress.translate.Adoption;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.IngressPlan;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.Events;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.SharedKindReconciler;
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
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Sees every Ingress, unfiltered: a filter would drop the edit that moves one to another class, and
 * the SDK's Cleaner would put a finalizer on other controllers' Ingresses.
 */
@Singleton
@ControllerConfiguration(
    name = "ingress",
    generationAwareEventProcessing = false,
    fieldManager = Names.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class IngressReconciler extends SharedKindReconciler<Ingress> {
  private final IngressTriggers triggers;
  private final Serving serving;
  private final Release release;
  private final Tables tables;
  private final ClusterView cluster;
  private final Events events;
  private final Clock clock;
  private final Failures failures;

  IngressReconciler(
      OperatorCaches caches,
      IngressTriggers triggers,
      Serving serving,
      Release release,
      Tables tables,
      ClusterView cluster,
      Events events,
      Clock clock) {
    this.triggers = triggers;
    this.serving = serving;
    this.release = release;
    this.tables = tables;
    this.cluster = cluster;
    this.events = events;
    this.clock = clock;
    failures = new Failures(caches.ingresses(), clock);
  }

  @Override
  public List<EventSource<?, Ingress>> prepareEventSources(EventSourceContext<Ingress> context) {
    return triggers.eventSources();
  }

  @Override
  protected UpdateControl<Ingress> reconcilePresent(Ingress ingress, Context<Ingress> context) {
    return failures.reconcile(
        ingress,
        () -> advance(ingress, context),
        problem -> serving.showFailure(ingress, problem, context));
  }

  private void advance(Ingress ingress, Context<Ingress> context) {
    ObjectKey key = ObjectKey.of(ingress);
    Adoption adoption =
        ingress.isMarkedForDeletion()
            ? new Adoption.Foreign()
            : ClassSelection.of(ingress, cluster);
    Optional<RouteTable> previous = tables.latest(key);
    Instant now = clock.instant();
    if (adoption instanceof Adoption.Ours ours) {
      Ingress held = release.hold(ingress, ours.mark());
      IngressPlan plan =
          IngressPlan.serving(
              held,
              ours.loadBalancerClass(),
              previous,
              cluster,
              slot -> tables.askingFor(slot, key),
              now);
      serving.apply(held, plan, previous, true, context);
    } else if (adoption instanceof Adoption.Frozen frozen) {
      Ingress held = release.hold(ingress, frozen.mark());
      serving.apply(
          held,
          IngressPlan.frozen(held, frozen.problem(), previous, cluster, now),
          previous,
          false,
          context);
    } else if (adoption instanceof Adoption.Contested contested) {
      serving.apply(
          ingress,
          IngressPlan.frozen(ingress, contested.problem(), previous, cluster, now),
          previous,
          false,
          context);
    } else {
      ClassSelection.rivalry(ingress, cluster).ifPresent(problem -> events.warn(ingress, problem));
      release.advance(ingress);
    }
  }
}
