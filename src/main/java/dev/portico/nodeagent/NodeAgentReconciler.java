package dev.portico.nodeagent;

import static java.util.Objects.requireNonNull;

import dev.portico.api.Names;
import dev.portico.api.NodeAgent;
import dev.portico.api.Problem;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.Model;
import dev.portico.kube.watch.WatchCache;
import dev.portico.nodeagent.plan.Report;
import dev.portico.nodeagent.plan.Step;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.retry.GradualRetry;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** Keeps the agents' DaemonSet, and holds the NodeAgent until every node is free of their rules. */
@Singleton
@ControllerConfiguration(
    name = "nodeagent",
    finalizerName = Names.FINALIZER,
    generationAwareEventProcessing = false, // a confirmation is an annotation
    fieldManager = Names.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
@GradualRetry(maxAttempts = -1, maxInterval = 60_000) // for the SDK's own finalizer writes
public final class NodeAgentReconciler implements Reconciler<NodeAgent>, Cleaner<NodeAgent> {
  private final AgentCaches caches;
  private final Fleet fleet;
  private final ApiWriter writer;
  private final Clock clock;
  private final Failures failures;
  private final Workflow<NodeAgent> workflow;

  private record Pass(boolean finished, Optional<Duration> again) {}

  NodeAgentReconciler(AgentCaches caches, Fleet fleet, ApiWriter writer, Clock clock) {
    this.caches = caches;
    this.fleet = fleet;
    this.writer = writer;
    this.clock = clock;
    failures = new Failures(caches.resources, clock);
    workflow =
        new WorkflowBuilder<NodeAgent>()
            .addDependentResource(new Agents(caches.daemonSets, writer))
            .build();
  }

  @Override
  public List<EventSource<?, NodeAgent>> prepareEventSources(
      EventSourceContext<NodeAgent> context) {
    return caches.eventSources();
  }

  @Override
  public UpdateControl<NodeAgent> reconcile(NodeAgent resource, Context<NodeAgent> context) {
    UpdateControl<NodeAgent> control = UpdateControl.noUpdate();
    return pass(resource, context).again().map(control::rescheduleAfter).orElse(control);
  }

  @Override
  public DeleteControl cleanup(NodeAgent resource, Context<NodeAgent> context) {
    Pass pass = pass(resource, context);
    return pass.finished()
        ? DeleteControl.defaultDelete()
        : DeleteControl.noFinalizerRemoval()
            .rescheduleAfter(pass.again().orElse(Duration.ofMinutes(1)));
  }

  private Pass pass(NodeAgent resource, Context<NodeAgent> context) {
    AtomicReference<Pass> done = new AtomicReference<>(new Pass(false, Optional.empty()));
    Optional<Duration> retry =
        failures.guard(
            resource,
            () -> done.set(advance(resource, context)),
            failure -> {
              Report report = new Report(caches.snapshot(Optional.of(resource)));
              List<Problem> problems = new ArrayList<>(List.of(failure));
              problems.addAll(report.problems(Optional.empty()));
              writer.replaceStatus(resource, report.status(resource, problems, clock.instant()));
            });
    return retry.isPresent() ? new Pass(false, retry) : requireNonNull(done.get());
  }

  private Pass advance(NodeAgent resource, Context<NodeAgent> context) {
    Fleet.Standing standing =
        fleet.advance(
            Optional.of(resource),
            desired -> {
              Model.put(context, new Step.Apply(desired));
              workflow.reconcile(resource, context);
            });
    boolean finished = resource.isMarkedForDeletion() && standing.finished();
    if (!finished) {
      writer.replaceStatus(
          resource, standing.report().status(resource, standing.problems(), clock.instant()));
    }
    return new Pass(
        finished, standing.recheck() ? Optional.of(Admission.PERIOD) : Optional.empty());
  }

  @Ignore
  private static final class Agents extends CachedDependent<DaemonSet, NodeAgent> {
    Agents(WatchCache<DaemonSet> cache, ApiWriter writer) {
      super(cache, writer);
    }

    @Override
    protected DaemonSet desired(NodeAgent primary, Context<NodeAgent> context) {
      return Model.get(context, Step.Apply.class).desired();
    }
  }
}
