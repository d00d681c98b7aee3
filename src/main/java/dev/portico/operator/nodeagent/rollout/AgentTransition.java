package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentSpec.Mode;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans the step from the existing DaemonSet to the spec. Rules leave a node in one way, whether
 * the node is no longer selected or the NodeAgent is deleted: it is released, its agent goes, and a
 * remover runs there. In mode Replace, releasing takes a confirmation.
 */
final class AgentTransition {
  /** Keeps the removers' DaemonSet small. The next nodes follow as these finish. */
  private static final int MAX_REMOVERS = 200;

  private enum NodeState {
    SERVED,
    STALE,
    RELEASED,
    ABANDONED
  }

  private final AgentSnapshot snapshot;
  private final DaemonSet agents;
  private final AgentPlacement present;
  private final NodesWithRules before;
  private final String owner;
  private final Set<String> abandonedNames;

  /** Empty if the spec is not to be followed: it is invalid, or the NodeAgent is ending. */
  private final Optional<NodeAgentSpec> wanted;

  private final Predicate<AgentNode> staysSelected;

  /** The nodes that may hold rules. */
  private final List<AgentNode> programmed;

  AgentTransition(AgentSnapshot snapshot, DaemonSet agents) {
    this.snapshot = snapshot;
    this.agents = agents;
    present = AgentPlacement.of(agents);
    before = NodesWithRules.on(agents);
    owner = snapshot.resource().map(each -> each.getMetadata().getUid()).orElse(before.owner());
    abandonedNames =
        NodesWithRules.splitList(snapshot.annotation(NodeAgentNames.ABANDON_ANNOTATION));
    wanted =
        snapshot
            .resource()
            .filter(each -> !each.isMarkedForDeletion() && AgentArguments.problems(each).isEmpty())
            .map(NodeAgent::getSpec);
    staysSelected =
        snapshot.isDeleting()
            ? node -> false
            : wanted.map(AgentPlacement::of).orElse(present)::selects;
    // The list of nodes was lost with a deleted DaemonSet, whose pods may not be back yet.
    boolean forgotten = before.owner().isEmpty();
    programmed =
        snapshot.nodes().stream()
            .filter(
                node ->
                    node.hasAgent()
                        || (before.programmed().contains(node.id()) && !node.isCleared())
                        || (forgotten && present.selects(node) && !staysSelected.test(node)))
            .toList();
  }

  static DaemonSetAction apply(
      AgentSnapshot snapshot, Mode mode, @Nullable String apiServer, AgentPlacement placement) {
    NodeAgentSpec spec = snapshot.resource().orElseThrow().getSpec();
    List<String> flags =
        AgentArguments.of(spec, mode, apiServer, !snapshot.kubeProxyPods().isEmpty());
    return new DaemonSetAction.Apply(
        AgentDaemonSets.agents(snapshot.installation(), spec, placement, flags));
  }

  AgentPlan plan() {
    List<AgentNode> dropped = dropped();
    Optional<ConfirmationRequest> confirmation = confirmation(dropped);
    Optional<ConfirmationRequest> open = confirmation.filter(each -> !each.isAnswered(snapshot));
    boolean aboutNodes = confirmation.isPresent() && !snapshot.isDeleting() && !leavesReplace();
    // Nodes that have lost their agent already are no reason to hold other changes back.
    boolean held = open.isPresent() && (!aboutNodes || dropped.stream().anyMatch(present::selects));
    Predicate<AgentNode> selected = held ? present::selects : staysSelected;

    Set<String> newlyReleased = open.isEmpty() ? NodesWithRules.ids(dropped) : Set.of();
    Map<NodeState, List<AgentNode>> byState =
        programmed.stream()
            .collect(
                Collectors.groupingBy(
                    node ->
                        state(
                            node,
                            selected.test(node),
                            isReleased(node) || newlyReleased.contains(node.id()))));
    List<AgentNode> released = byState.getOrDefault(NodeState.RELEASED, List.of());
    List<AgentNode> abandoned = byState.getOrDefault(NodeState.ABANDONED, List.of());
    NavigableSet<String> remembered = NodesWithRules.ids(programmed);
    remembered.removeAll(NodesWithRules.ids(abandoned));
    return new AgentPlan(
        Optional.of(
            new NodesWithRules(
                owner,
                remembered,
                NodesWithRules.ids(released),
                before.confirmations() + (aboutNodes && open.isEmpty() ? 1 : 0))),
        held ? new DaemonSetAction.Leave() : action(released),
        removers(released),
        open,
        released,
        byState.getOrDefault(NodeState.STALE, List.of()),
        abandoned);
  }

  private NodeState state(AgentNode node, boolean selected, boolean released) {
    if (selected || (!released && node.keepsAgent())) {
      return NodeState.SERVED;
    }
    if (abandonedNames.contains(node.name())) {
      return NodeState.ABANDONED;
    }
    return released ? NodeState.RELEASED : NodeState.STALE;
  }

  /** A NoSchedule taint leaves a running agent alone, so its node counts only once that is gone. */
  private List<AgentNode> dropped() {
    return programmed.stream()
        .filter(node -> !staysSelected.test(node) && !isReleased(node))
        .filter(node -> snapshot.isDeleting() || present.selects(node) || !node.keepsAgent())
        .toList();
  }

  private Optional<ConfirmationRequest> confirmation(List<AgentNode> dropped) {
    if (!AgentArguments.mode(agents).equals(Optional.of(Mode.REPLACE))) {
      return Optional.empty();
    }
    if (snapshot.isDeleting()) {
      return Optional.of(ConfirmationRequest.ofDeletion(snapshot, owner));
    }
    if (leavesReplace()) {
      return Optional.of(ConfirmationRequest.ofMode(snapshot));
    }
    List<AgentNode> atRisk =
        dropped.stream()
            .filter(node -> present.selects(node) || !abandonedNames.contains(node.name()))
            .toList();
    return atRisk.isEmpty()
        ? Optional.empty()
        : Optional.of(ConfirmationRequest.ofNodes(snapshot, atRisk, before.confirmations()));
  }

  private boolean leavesReplace() {
    return wanted.filter(spec -> spec.mode() != Mode.REPLACE).isPresent();
  }

  private boolean isReleased(AgentNode node) {
    return before.released().contains(node.id());
  }

  private DaemonSetAction action(List<AgentNode> released) {
    if (!snapshot.isDeleting()) {
      return wanted
          .map(spec -> apply(snapshot, spec.mode(), spec.apiServer(), AgentPlacement.of(spec)))
          .orElseGet(DaemonSetAction.Leave::new);
    }
    if (!present.isStopped()) {
      return new DaemonSetAction.Stop();
    }
    return released.isEmpty()
            && !snapshot.statusNamesMode()
            && DaemonSetProgress.of(agents).observed()
        ? new DaemonSetAction.Delete()
        : new DaemonSetAction.Leave();
  }

  /** An agent would put its rules back, so a remover waits until that is gone. */
  private Optional<DaemonSet> removers(List<AgentNode> released) {
    List<AgentNode> free =
        released.stream()
            .filter(node -> !node.hasAgent() && !present.selects(node))
            .sorted(Comparator.comparing(node -> !node.kubeletReports()))
            .limit(MAX_REMOVERS)
            .toList();
    return free.isEmpty()
        ? Optional.empty()
        : Optional.of(AgentDaemonSets.removers(snapshot.installation(), agents, free));
  }
}
