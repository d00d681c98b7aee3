package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.operator.nodeagent.rollout.AgentDaemonSets;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Deleter;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** The DaemonSet that removes the rules from nodes whose agents have gone. */
@Ignore
@Singleton
final class RemoverDaemonSetDependent extends CachedDependent<DaemonSet, NodeAgent>
    implements Deleter<NodeAgent> {
  RemoverDaemonSetDependent(AgentCaches caches, ApiWriter writer) {
    super(caches.daemonSets, writer);
    setName("removers");
  }

  @Override
  protected DaemonSet desired(NodeAgent primary, Context<NodeAgent> context) {
    return PlannedStep.in(context).plan().removers().orElseThrow();
  }

  @Override
  protected boolean matches(DaemonSet actual, DaemonSet desired, Context<NodeAgent> context) {
    return nodes(actual).equals(nodes(desired));
  }

  @Override
  public void delete(NodeAgent primary, Context<NodeAgent> context) {
    PlannedStep.in(context).snapshot().removers().ifPresent(writer::delete);
  }

  /** Does what the workflow does with this dependent, for when there is no NodeAgent. */
  void applyOrDelete(PlannedStep step) {
    Optional<DaemonSet> actual = step.snapshot().removers();
    if (!step.keepsRemovers()) {
      actual.ifPresent(writer::delete);
      return;
    }
    DaemonSet desired = step.plan().removers().orElseThrow();
    if (actual.isEmpty() || !nodes(actual.get()).equals(nodes(desired))) {
      writer.apply(desired);
    }
  }

  private static List<String> nodes(DaemonSet set) {
    return AgentDaemonSets.pinnedNodes(AgentDaemonSets.pod(set));
  }
}
