package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.operator.nodeagent.rollout.AgentDaemonSets;
import dev.portico.operator.nodeagent.rollout.AgentPlan;
import dev.portico.operator.nodeagent.rollout.AgentSnapshot;
import dev.portico.operator.nodeagent.rollout.DaemonSetAction;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.Optional;

/** The input of the NodeAgent's workflow: a plan, and the snapshot that it was made from. */
record PlannedStep(AgentSnapshot snapshot, AgentPlan plan) {
  static PlannedStep in(Context<NodeAgent> context) {
    return WorkflowInput.get(context, PlannedStep.class);
  }

  boolean keepsAgents() {
    return !(plan.action() instanceof DaemonSetAction.Delete);
  }

  /** The removers' pods are never replaced, so a new image needs a new DaemonSet. */
  boolean keepsRemovers() {
    Optional<String> wanted = plan.removers().map(PlannedStep::image);
    return wanted.isPresent()
        && snapshot.removers().map(PlannedStep::image).stream().allMatch(wanted.get()::equals);
  }

  private static String image(DaemonSet set) {
    return AgentDaemonSets.pod(set).getContainers().get(0).getImage();
  }
}
