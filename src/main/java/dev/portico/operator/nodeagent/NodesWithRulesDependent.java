package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.operator.nodeagent.rollout.AgentPlan;
import dev.portico.operator.nodeagent.rollout.DaemonSetAction;
import dev.portico.operator.nodeagent.rollout.NodesWithRules;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.DependentResource;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import jakarta.inject.Singleton;
import java.util.Optional;

/**
 * The annotations of the agents' DaemonSet that list the nodes with rules. When the plan stops the
 * agents, the same patch does that too.
 */
@Ignore
@Singleton
final class NodesWithRulesDependent implements DependentResource<DaemonSet, NodeAgent> {
  /** The DaemonSet as this dependent left it. No later version may be deleted on the same plan. */
  record Annotated(Optional<DaemonSet> agents) {}

  private final ApiWriter writer;

  NodesWithRulesDependent(ApiWriter writer) {
    this.writer = writer;
  }

  @Override
  public Class<DaemonSet> resourceType() {
    return DaemonSet.class;
  }

  @Override
  public ReconcileResult<DaemonSet> reconcile(NodeAgent primary, Context<NodeAgent> context) {
    PlannedStep step = PlannedStep.in(context);
    Optional<DaemonSet> agents = annotate(step);
    WorkflowInput.put(context, new Annotated(agents));
    return agents.equals(step.snapshot().agents())
        ? ReconcileResult.noOperation(agents.orElse(null))
        : ReconcileResult.resourceUpdated(agents.orElseThrow());
  }

  Optional<DaemonSet> annotate(PlannedStep step) {
    return step.snapshot().agents().map(agents -> annotate(agents, step.plan()));
  }

  private DaemonSet annotate(DaemonSet agents, AgentPlan plan) {
    NodesWithRules nodes = plan.nodesWithRules().orElseThrow();
    boolean stop = plan.action() instanceof DaemonSetAction.Stop;
    if (!stop && nodes.equals(NodesWithRules.on(agents))) {
      return agents;
    }
    return writer.merge(
        agents,
        patch -> {
          nodes.annotations().forEach(patch.withObject("/metadata/annotations")::put);
          if (stop) {
            patch
                .withObject("/spec/template/spec/nodeSelector")
                .put(NodeAgentNames.STOPPED_LABEL, "true");
          }
        });
  }
}
