package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.api.agent.NodeReport;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.operator.nodeagent.rollout.NodeFaultSummary;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.DependentResource;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import jakarta.inject.Singleton;
import java.util.Set;

/** The Leases in which agents report faults. Agents write them; this deletes those left behind. */
@Ignore
@Singleton
final class NodeReportsDependent implements DependentResource<Lease, NodeAgent> {
  private final AgentCaches caches;
  private final ApiWriter writer;

  NodeReportsDependent(AgentCaches caches, ApiWriter writer) {
    this.caches = caches;
    this.writer = writer;
  }

  @Override
  public Class<Lease> resourceType() {
    return Lease.class;
  }

  @Override
  public ReconcileResult<Lease> reconcile(NodeAgent primary, Context<NodeAgent> context) {
    deleteStale(PlannedStep.in(context));
    return ReconcileResult.noOperation(null);
  }

  void deleteStale(PlannedStep step) {
    Set<String> reporting = NodeFaultSummary.reportingNodes(step.snapshot());
    caches.reports.list().stream()
        .filter(lease -> !reporting.contains(NodeReport.of(lease).node()))
        .forEach(writer::delete);
  }
}
