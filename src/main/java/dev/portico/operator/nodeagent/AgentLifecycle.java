package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.operator.nodeagent.rollout.AgentPlan;
import dev.portico.operator.nodeagent.rollout.AgentSnapshot;
import dev.portico.operator.nodeagent.rollout.AgentStatusBuilder;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Takes one step of the agents' life cycle: plans it, has it written, and reports the result. */
@Singleton
final class AgentLifecycle {
  private static final int MAX_EVENTS = 5;

  private final AgentCaches caches;
  private final PodDryRun dryRun;
  private final EventRecorder events;

  /**
   * The state after a step.
   *
   * @param recheck whether pods are missing; no watch reports when admission starts or stops
   *     refusing them
   */
  record State(
      AgentStatusBuilder status, List<Problem> problems, boolean finished, boolean recheck) {}

  AgentLifecycle(AgentCaches caches, PodDryRun dryRun, EventRecorder events) {
    this.caches = caches;
    this.dryRun = dryRun;
    this.events = events;
  }

  /** Synchronized, since the reconciler and {@link OrphanedAgents} both call it. */
  synchronized State advance(Optional<NodeAgent> resource, Consumer<PlannedStep> write) {
    AgentSnapshot before = caches.snapshot(resource);
    AgentPlan plan = AgentPlan.of(before);
    AgentStatusBuilder.abandoned(before, plan)
        .forEach(problem -> events.warn(before.subject(), problem));
    write.accept(new PlannedStep(before, plan));
    return state(caches.snapshot(resource));
  }

  private State state(AgentSnapshot snapshot) {
    AgentStatusBuilder status = new AgentStatusBuilder(snapshot);
    if (snapshot.resource().isEmpty() && snapshot.agents().isEmpty()) {
      return new State(status, List.of(), true, false);
    }
    Optional<DaemonSet> missingPods = status.missingPods();
    List<Problem> problems = status.problems(missingPods.flatMap(dryRun::refusal));
    problems.stream().limit(MAX_EVENTS).forEach(each -> events.warn(snapshot.subject(), each));
    return new State(status, problems, AgentPlan.isFinished(snapshot), missingPods.isPresent());
  }
}
