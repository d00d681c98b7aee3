package dev.portico.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Sweeper;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Agents whose NodeAgent went without its finalizer end as if it were still being deleted. */
@Singleton
final class Orphans implements Sweeper.Sweep {
  private static final Logger LOG = Logger.getLogger(Orphans.class);

  private final AgentCaches caches;
  private final Fleet fleet;
  private final ApiWriter writer;
  private List<Problem> logged = List.of();

  Orphans(AgentCaches caches, Fleet fleet, ApiWriter writer) {
    this.caches = caches;
    this.fleet = fleet;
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
    List<Problem> problems = fleet.advance(Optional.empty(), desired -> {}).problems();
    problems.stream()
        .filter(problem -> !logged.contains(problem))
        .forEach(problem -> LOG.warn(problem.message()));
    logged = problems;
  }
}
