package dev.portico.nodeagent.plan;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.List;
import java.util.Optional;

/**
 * The next writes, in the order of the components.
 *
 * @param ledger empty while there is no DaemonSet to keep it on
 * @param removers empty if that DaemonSet should not exist
 * @param question the change that is being held back
 * @param released the nodes whose rules are to go, and have not yet
 * @param stale the nodes that have lost their agent, and keep their rules until that is confirmed
 * @param abandoned the nodes whose rules an administrator has just given up on
 */
public record AgentPlan(
    Optional<Ledger> ledger,
    Step step,
    Optional<DaemonSet> removers,
    Optional<Question> question,
    List<AgentNode> released,
    List<AgentNode> stale,
    List<AgentNode> abandoned) {

  public static AgentPlan of(Snapshot snapshot) {
    return snapshot
        .agents()
        .map(agents -> new Transition(snapshot, agents).plan())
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
  public static boolean isFinished(Snapshot snapshot) {
    return snapshot.agents().isEmpty()
        && snapshot.removers().isEmpty()
        // An invalid spec makes no DaemonSet either, though the nodes still have rules.
        && !snapshot.statusNamesMode()
        && creation(snapshot) instanceof Step.Leave;
  }

  /** A DaemonSet that someone deleted comes back as the status has it, so that is no way out. */
  private static Step creation(Snapshot snapshot) {
    Optional<NodeAgent> valid = snapshot.resource().filter(each -> Flags.problems(each).isEmpty());
    if (valid.isEmpty()) {
      return new Step.Leave();
    }
    NodeAgentSpec spec = valid.get().getSpec();
    NodeAgentStatus inForce = valid.get().statusOrEmpty();
    if (snapshot.isEnding() && inForce.mode() == null) {
      return new Step.Leave();
    }
    boolean held =
        inForce.mode() == NodeAgentSpec.Mode.REPLACE && spec.mode() != NodeAgentSpec.Mode.REPLACE;
    Placement placement = Placement.inForce(inForce).orElseGet(() -> Placement.of(spec));
    return held
        ? Transition.apply(snapshot, NodeAgentSpec.Mode.REPLACE, inForce.apiServer(), placement)
        : Transition.apply(snapshot, spec.mode(), spec.apiServer(), placement);
  }
}
