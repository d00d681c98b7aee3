package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;

/**
 * Winds down agents whose NodeAgent vanished without its finalizer, as if it were still being
 * deleted. The SDK runs no workflow without a primary, so this calls the dependents itself.
 */
@Singleton
final class OrphanedAgents implements Sweeper.Sweep {
  private static final Logger LOG = Logger.getLogger(OrphanedAgents.class);

  private final AgentCaches caches;
  private final AgentLifecycle lifecycle;
  private final NodesWithRulesDependent nodesWithRules;
  private final RemoverDaemonSetDependent removers;
  private final NodeReportsDependent reports;
  private final ApiWriter writer;
  private List<Problem> logged = List.of();

  OrphanedAgents(
      AgentCaches caches,
      AgentLifecycle lifecycle,
      NodesWithRulesDependent nodesWithRules,
      RemoverDaemonSetDependent removers,
      NodeReportsDependent reports,
      ApiWriter writer) {
    this.caches = caches;
    this.lifecycle = lifecycle;
    this.nodesWithRules = nodesWithRules;
    this.removers = removers;
    this.reports = reports;
    this.writer = writer;
  }

  @Override
  public void sweep() {
    if (caches.daemonSets.list().isEmpty()
        || !caches.resources.list().isEmpty()
        || writer.exists(NodeAgent.class, ObjectKey.clusterScoped(NodeAgent.NAME))) {
      logged = List.of();
      return;
    }
    // With no NodeAgent there is no spec to apply, and no status to report in.
    List<Problem> problems = lifecycle.advance(Optional.empty(), this::write).problems();
    problems.stream()
        .filter(problem -> !logged.contains(problem))
        .forEach(problem -> LOG.warn(problem.message()));
    logged = problems;
  }

  private void write(PlannedStep step) {
    Optional<DaemonSet> agents = nodesWithRules.annotate(step);
    removers.applyOrDelete(step);
    if (!step.keepsAgents()) {
      agents.ifPresent(writer::delete);
    }
    reports.deleteStale(step);
  }
}
