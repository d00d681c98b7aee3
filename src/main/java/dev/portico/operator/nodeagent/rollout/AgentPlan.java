package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.List;
import java.util.Optional;

/**
 * The next writes. NodeAgentReconciler's workflow orders them.
 *
 * @param nodesWithRules empty while there is no DaemonSet to keep it on
 * @param removers empty if that DaemonSet should not exist
 * @param confirmation the change that waits for a confirmation
 * @param released the nodes whose rules are to go, and have not yet
 * @param stale the nodes that have lost their agent, and keep their rules until that is confirmed
 * @param abandoned the nodes whose rules an administrator has just given up on
 */
public record AgentPlan(
    Optional<NodesWithRules> nodesWithRules,
    DaemonSetAction action,
    Optional<DaemonSet> removers,
    Optional<ConfirmationRequest> confirmation,
    List<AgentNode> released,
    List<AgentNode> stale,
    List<AgentNode> abandoned) {

  public static AgentPlan of(AgentSnapshot snapshot) {
    return snapshot
        .agents()
        .map(agents -> new AgentTransition(snapshot, agents).plan())
        .orElseGet(
            () ->
                new AgentPlan(
                    Optional.empty(),
                    creation(snapshot),
                    Optional.empty(),
                    Optional.empty(),
                    List.of(),
                    List.of(),
                    List.of()));
  }

  /** Whether the finalizer may go. */
  public static boolean isFinished(AgentSnapshot snapshot) {
    return snapshot.agents().isEmpty()
        && snapshot.removers().isEmpty()
        // An invalid spec makes no DaemonSet either, though the nodes still have rules.
        && !snapshot.statusNamesMode()
        && creation(snapshot) instanceof DaemonSetAction.Leave;
  }

  /** A deleted DaemonSet is restored from the status, so deleting it skips no confirmation. */
  private static DaemonSetAction creation(AgentSnapshot snapshot) {
    Optional<NodeAgent> valid =
        snapshot.resource().filter(each -> AgentArguments.problems(each).isEmpty());
    if (valid.isEmpty()) {
      return new DaemonSetAction.Leave();
    }
    NodeAgentSpec spec = valid.get().getSpec();
    NodeAgentStatus inForce = valid.get().statusOrEmpty();
    if (snapshot.isDeleting() && inForce.mode() == null) {
      return new DaemonSetAction.Leave();
    }
    boolean held =
        inForce.mode() == NodeAgentSpec.Mode.REPLACE && spec.mode() != NodeAgentSpec.Mode.REPLACE;
    AgentPlacement placement =
        AgentPlacement.inForce(inForce).orElseGet(() -> AgentPlacement.of(spec));
    return held
        ? AgentTransition.apply(
            snapshot, NodeAgentSpec.Mode.REPLACE, inForce.apiServer(), placement)
        : AgentTransition.apply(snapshot, spec.mode(), spec.apiServer(), placement);
  }
}
