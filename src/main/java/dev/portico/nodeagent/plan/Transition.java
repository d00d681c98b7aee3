package dev.portico.nodeagent.plan;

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
 * From the DaemonSet that exists to what is wanted. Rules leave a node in one way, whether the node
 * is no longer selected or the NodeAgent is deleted: it is released, its agent goes, and a remover
 * runs there. In mode Replace, releasing takes a confirmation.
 */
final class Transition {
  /** Keeps the removers' DaemonSet small. The next nodes follow as these finish. */
  private static final int MAX_REMOVERS = 200;

  private enum Fate {
    SERVED,
    STALE,
    RELEASED,
    ABANDONED
  }

  private final Snapshot snapshot;
  private final DaemonSet agents;
  private final Placement present;
  private final Ledger before;
  private final String owner;
  private final Set<String> givenUp;

  /** Empty if the spec is not to be followed: it is invalid, or the NodeAgent is ending. */
  private final Optional<NodeAgentSpec> wanted;

  private final Predicate<AgentNode> staysSelected;

  /** The nodes that may hold rules. */
  private final List<AgentNode> programmed;

  Transition(Snapshot snapshot, DaemonSet agents) {
    this.snapshot = snapshot;
    this.agents = agents;
    present = Placement.of(agents);
    before = Ledger.on(agents);
    owner = snapshot.resource().map(each -> each.getMetadata().getUid()).orElse(before.owner());
    givenUp = Ledger.words(snapshot.annotation(NodeAgentNames.ABANDON_ANNOTATION));
    wanted =
        snapshot
            .resource()
            .filter(each -> !each.isMarkedForDeletion() && Flags.problems(each).isEmpty())
            .map(NodeAgent::getSpec);
    staysSelected =
        snapshot.isEnding() ? node -> false : wanted.map(Placement::of).orElse(present)::selects;
    // The ledger went with a deleted DaemonSet, and its pods have had no time to come back.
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

  static Step apply(Snapshot snapshot, Mode mode, @Nullable String apiServer, Placement placement) {
    NodeAgentSpec spec = snapshot.resource().orElseThrow().getSpec();
    List<String> flags = Flags.of(spec, mode, apiServer, !snapshot.kubeProxyPods().isEmpty());
    return new Step.Apply(Daemons.agents(snapshot.installation(), spec, placement, flags));
  }

  AgentPlan plan() {
    List<AgentNode> dropped = dropped();
    Optional<Question> question = question(dropped);
    Optional<Question> open = question.filter(each -> !each.isAnswered(snapshot));
    boolean aboutNodes = question.isPresent() && !snapshot.isEnding() && !leavesReplace();
    // Nodes that have lost their agent already are no reason to hold other changes back.
    boolean held = open.isPresent() && (!aboutNodes || dropped.stream().anyMatch(present::selects));
    Predicate<AgentNode> selected = held ? present::selects : staysSelected;

    Set<String> newlyReleased = open.isEmpty() ? Ledger.ids(dropped) : Set.of();
    Map<Fate, List<AgentNode>> fates =
        programmed.stream()
            .collect(
                Collectors.groupingBy(
                    node ->
                        fate(
                            node,
                            selected.test(node),
                            isReleased(node) || newlyReleased.contains(node.id()))));
    List<AgentNode> released = fates.getOrDefault(Fate.RELEASED, List.of());
    List<AgentNode> abandoned = fates.getOrDefault(Fate.ABANDONED, List.of());
    NavigableSet<String> remembered = Ledger.ids(programmed);
    remembered.removeAll(Ledger.ids(abandoned));
    return new AgentPlan(
        Optional.of(
            new Ledger(
                owner,
                remembered,
                Ledger.ids(released),
                before.confirmations() + (aboutNodes && open.isEmpty() ? 1 : 0))),
        held ? new Step.Leave() : step(released),
        removers(released),
        open,
        released,
        fates.getOrDefault(Fate.STALE, List.of()),
        abandoned);
  }

  private Fate fate(AgentNode node, boolean selected, boolean released) {
    if (selected || (!released && node.keepsAgent())) {
      return Fate.SERVED;
    }
    if (givenUp.contains(node.name())) {
      return Fate.ABANDONED;
    }
    return released ? Fate.RELEASED : Fate.STALE;
  }

  /** A NoSchedule taint leaves a running agent alone, so its node counts only once that is gone. */
  private List<AgentNode> dropped() {
    return programmed.stream()
        .filter(node -> !staysSelected.test(node) && !isReleased(node))
        .filter(node -> snapshot.isEnding() || present.selects(node) || !node.keepsAgent())
        .toList();
  }

  private Optional<Question> question(List<AgentNode> dropped) {
    if (!Flags.mode(agents).equals(Optional.of(Mode.REPLACE))) {
      return Optional.empty();
    }
    if (snapshot.isEnding()) {
      return Optional.of(Question.ofDeletion(snapshot, owner));
    }
    if (leavesReplace()) {
      return Optional.of(Question.ofMode(snapshot));
    }
    List<AgentNode> atRisk =
        dropped.stream()
            .filter(node -> present.selects(node) || !givenUp.contains(node.name()))
            .toList();
    return atRisk.isEmpty()
        ? Optional.empty()
        : Optional.of(Question.ofNodes(snapshot, atRisk, before.confirmations()));
  }

  private boolean leavesReplace() {
    return wanted.filter(spec -> spec.mode() != Mode.REPLACE).isPresent();
  }

  private boolean isReleased(AgentNode node) {
    return before.released().contains(node.id());
  }

  private Step step(List<AgentNode> released) {
    if (!snapshot.isEnding()) {
      return wanted
          .map(spec -> apply(snapshot, spec.mode(), spec.apiServer(), Placement.of(spec)))
          .orElseGet(Step.Leave::new);
    }
    if (!present.isStopped()) {
      return new Step.Stop();
    }
    return released.isEmpty() && !snapshot.statusNamesMode() && Rollout.of(agents).observed()
        ? new Step.Delete()
        : new Step.Leave();
  }

  /** An agent would put its rules back, so a remover waits until that is gone. */
  private Optional<DaemonSet> removers(List<AgentNode> released) {
    List<AgentNode> free =
        released.stream()
            .filter(node -> !node.hasAgent() && !present.selects(node))
            .sorted(Comparator.comparing(node -> !node.answers()))
            .limit(MAX_REMOVERS)
            .toList();
    return free.isEmpty()
        ? Optional.empty()
        : Optional.of(Daemons.removers(snapshot.installation(), agents, free));
  }
}
