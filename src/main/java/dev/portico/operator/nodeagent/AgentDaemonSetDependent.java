package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.operator.nodeagent.rollout.DaemonSetAction;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Deleter;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import jakarta.inject.Singleton;

/** The DaemonSet that runs the agents. */
@Ignore
@Singleton
final class AgentDaemonSetDependent extends CachedDependent<DaemonSet, NodeAgent>
    implements Deleter<NodeAgent> {
  AgentDaemonSetDependent(AgentCaches caches, ApiWriter writer) {
    super(caches.daemonSets, writer);
    setName("agents");
  }

  /** A change can be held back. No precondition can say so, since a false one means deletion. */
  @Override
  public ReconcileResult<DaemonSet> reconcile(NodeAgent primary, Context<NodeAgent> context) {
    PlannedStep step = PlannedStep.in(context);
    return step.plan().action() instanceof DaemonSetAction.Apply
        ? super.reconcile(primary, context)
        : ReconcileResult.noOperation(step.snapshot().agents().orElse(null));
  }

  @Override
  protected DaemonSet desired(NodeAgent primary, Context<NodeAgent> context) {
    return ((DaemonSetAction.Apply) PlannedStep.in(context).plan().action()).desired();
  }

  @Override
  public void delete(NodeAgent primary, Context<NodeAgent> context) {
    WorkflowInput.get(context, NodesWithRulesDependent.Annotated.class)
        .agents()
        .ifPresent(writer::delete);
  }
}
