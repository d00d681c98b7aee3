package dev.portico.operator.nodeagent;

import static java.util.Objects.requireNonNull;

import dev.portico.api.NodeAgent;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.nodeagent.rollout.AgentNode;
import dev.portico.operator.nodeagent.rollout.AgentStatusBuilder;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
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
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps the agents' DaemonSet, and holds the NodeAgent until every node is free of their rules. */
@Singleton
@ControllerConfiguration(
    name = "nodeagent",
    finalizerName = StoredNames.FINALIZER,
    generationAwareEventProcessing = false, // a confirmation is an annotation
    fieldManager = StoredNames.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
@GradualRetry(maxAttempts = -1, maxInterval = 60_000) // for the SDK's own finalizer writes
public final class NodeAgentReconciler implements Reconciler<NodeAgent>, Cleaner<NodeAgent> {
  private final OperatorCaches shared;
  private final AgentCaches caches;
  private final AgentLifecycle lifecycle;
  private final ApiWriter writer;
  private final Clock clock;
  private final ReconcileErrors errors;
  private final Workflow<NodeAgent> workflow;

  private record Pass(boolean finished, Optional<Duration> rescheduleAfter) {}

  NodeAgentReconciler(
      OperatorCaches shared,
      AgentCaches caches,
      AgentLifecycle lifecycle,
      NodesWithRulesDependent nodesWithRules,
      AgentDaemonSetDependent agents,
      RemoverDaemonSetDependent removers,
      NodeReportsDependent reports,
      ApiWriter writer,
      Clock clock) {
    this.shared = shared;
    this.caches = caches;
    this.lifecycle = lifecycle;
    this.writer = writer;
    this.clock = clock;
    errors = new ReconcileErrors(caches.resources, clock);
    // Nodes are recorded first, so that no agent stops on a node that is not listed. The SDK
    // deletes a dependent whose precondition is false, in reverse order: the removers before the
    // agents.
    workflow =
        new WorkflowBuilder<NodeAgent>()
            .addDependentResource(nodesWithRules)
            .addDependentResourceAndConfigure(agents)
            .dependsOn(nodesWithRules)
            .withReconcilePrecondition(when(PlannedStep::keepsAgents))
            .addDependentResourceAndConfigure(removers)
            .dependsOn(agents)
            .withReconcilePrecondition(when(PlannedStep::keepsRemovers))
            .addDependentResource(reports)
            .build();
  }

  @Override
  public List<EventSource<?, NodeAgent>> prepareEventSources(
      EventSourceContext<NodeAgent> context) {
    return List.of(
        triggerOn(caches.daemonSets, change -> true),
        triggerOn(caches.reports, change -> true),
        triggerOn(shared.pods(), change -> change.versions().anyMatch(caches::isRelevant)),
        triggerOn(shared.nodes(), change -> change.alters(node -> AgentNode.of(node, List.of()))));
  }

  @Override
  public UpdateControl<NodeAgent> reconcile(NodeAgent resource, Context<NodeAgent> context) {
    UpdateControl<NodeAgent> control = UpdateControl.noUpdate();
    return pass(resource, context).rescheduleAfter().map(control::rescheduleAfter).orElse(control);
  }

  /** Removing rules creates the removers, so this too reconciles the workflow. */
  @Override
  public DeleteControl cleanup(NodeAgent resource, Context<NodeAgent> context) {
    Pass pass = pass(resource, context);
    return pass.finished()
        ? DeleteControl.defaultDelete()
        : DeleteControl.noFinalizerRemoval()
            .rescheduleAfter(pass.rescheduleAfter().orElse(Duration.ofMinutes(1)));
  }

  private Pass pass(NodeAgent resource, Context<NodeAgent> context) {
    AtomicReference<Pass> done = new AtomicReference<>(new Pass(false, Optional.empty()));
    Optional<Duration> retry =
        errors.guard(
            resource,
            () -> done.set(advance(resource, context)),
            failure -> {
              AgentStatusBuilder status =
                  new AgentStatusBuilder(caches.snapshot(Optional.of(resource)));
              List<Problem> problems = new ArrayList<>(List.of(failure));
              problems.addAll(status.problems(Optional.empty()));
              writer.replaceStatus(resource, status.status(resource, problems, clock.instant()));
            });
    return retry.isPresent() ? new Pass(false, retry) : requireNonNull(done.get());
  }

  private Pass advance(NodeAgent resource, Context<NodeAgent> context) {
    AgentLifecycle.State state =
        lifecycle.advance(
            Optional.of(resource),
            step -> {
              WorkflowInput.put(context, step);
              workflow.reconcile(resource, context);
            });
    boolean finished = resource.isMarkedForDeletion() && state.finished();
    if (!finished) {
      writer.replaceStatus(
          resource, state.status().status(resource, state.problems(), clock.instant()));
    }
    return new Pass(finished, state.recheck() ? Optional.of(PodDryRun.PERIOD) : Optional.empty());
  }

  private <T extends HasMetadata> EventSource<T, NodeAgent> triggerOn(
      WatchCache<T> cache, Predicate<WatchEvent<T>> relevant) {
    return CacheEventSource.on(
        cache,
        change ->
            relevant.test(change)
                ? CacheEventSource.keys(caches.resources.list())
                : Stream.empty());
  }

  private static Condition<DaemonSet, NodeAgent> when(Predicate<PlannedStep> test) {
    return (dependent, primary, context) -> test.test(PlannedStep.in(context));
  }
}
