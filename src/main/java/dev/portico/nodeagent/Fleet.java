package dev.portico.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.Problem;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Events;
import dev.portico.nodeagent.plan.AgentPlan;
import dev.portico.nodeagent.plan.Daemons;
import dev.portico.nodeagent.plan.Ledger;
import dev.portico.nodeagent.plan.Report;
import dev.portico.nodeagent.plan.Snapshot;
import dev.portico.nodeagent.plan.Step;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Carries out an {@link AgentPlan}, with the NodeAgent or without it. */
@Singleton
final class Fleet {
  private static final int MAX_EVENTS = 5;

  private final AgentCaches caches;
  private final ApiWriter writer;
  private final Admission admission;
  private final Events events;

  /**
   * Where things stand after a step.
   *
   * @param recheck whether a refusal could begin or end, of which no watch would tell
   */
  record Standing(Report report, List<Problem> problems, boolean finished, boolean recheck) {}

  Fleet(AgentCaches caches, ApiWriter writer, Admission admission, Events events) {
    this.caches = caches;
    this.writer = writer;
    this.admission = admission;
    this.events = events;
  }

  /** The ledger is written first, so that no agent is stopped on a node that it does not list. */
  synchronized Standing advance(Optional<NodeAgent> resource, Consumer<DaemonSet> apply) {
    Snapshot before = caches.snapshot(resource);
    AgentPlan plan = AgentPlan.of(before);
    Report.abandoned(before, plan).forEach(problem -> events.warn(before.subject(), problem));
    Optional<DaemonSet> agents = before.agents().map(set -> amend(set, plan));
    if (plan.step() instanceof Step.Apply step) {
      apply.accept(step.desired());
    }
    keepRemovers(before.removers(), plan.removers());
    if (plan.step() instanceof Step.Delete) {
      agents.ifPresent(writer::delete);
    }
    return standing(caches.snapshot(resource));
  }

  private Standing standing(Snapshot snapshot) {
    Report report = new Report(snapshot);
    if (snapshot.resource().isEmpty() && snapshot.agents().isEmpty()) {
      return new Standing(report, List.of(), true, false);
    }
    Optional<DaemonSet> shortOfPods = report.shortOfPods();
    List<Problem> problems = report.problems(shortOfPods.flatMap(admission::refusal));
    problems.stream().limit(MAX_EVENTS).forEach(each -> events.warn(snapshot.subject(), each));
    return new Standing(report, problems, AgentPlan.isFinished(snapshot), shortOfPods.isPresent());
  }

  private DaemonSet amend(DaemonSet agents, AgentPlan plan) {
    Ledger ledger = plan.ledger().orElseThrow();
    boolean stop = plan.step() instanceof Step.Stop;
    if (!stop && ledger.equals(Ledger.on(agents))) {
      return agents;
    }
    return writer.merge(
        agents,
        patch -> {
          ledger.annotations().forEach(patch.withObject("/metadata/annotations")::put);
          if (stop) {
            patch
                .withObject("/spec/template/spec/nodeSelector")
                .put(NodeAgentNames.STOPPED_LABEL, "true");
          }
        });
  }

  /** Its pods are never replaced, so another image takes another DaemonSet. */
  private void keepRemovers(Optional<DaemonSet> actual, Optional<DaemonSet> desired) {
    if (actual.isPresent() && !actual.map(Fleet::image).equals(desired.map(Fleet::image))) {
      writer.delete(actual.get());
    } else if (!actual.map(Fleet::nodes).equals(desired.map(Fleet::nodes))) {
      desired.ifPresent(writer::apply);
    }
  }

  private static String image(DaemonSet set) {
    return Daemons.pod(set).getContainers().get(0).getImage();
  }

  private static List<String> nodes(DaemonSet set) {
    return Daemons.pinnedNodes(Daemons.pod(set));
  }
}
