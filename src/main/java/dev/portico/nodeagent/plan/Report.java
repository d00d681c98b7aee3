package dev.portico.nodeagent.plan;

import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec.Mode;
import dev.portico.api.NodeAgentStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Prose;
import dev.portico.api.Reason;
import dev.portico.api.StatusCondition;
import dev.portico.api.Waiting;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.time.Instant;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.stream.Stream;

/** What to say of the agents: the problems that need a person, and the NodeAgent's status. */
public final class Report {
  private final Snapshot snapshot;
  private final AgentPlan plan;
  private final Rollout rollout;
  private final List<AgentNode> selected;

  /** The API server's answer to a pod like those of this DaemonSet. */
  public record Refusal(DaemonSet set, String message) {}

  public Report(Snapshot snapshot) {
    this.snapshot = snapshot;
    plan = AgentPlan.of(snapshot);
    rollout = snapshot.agents().map(Rollout::of).orElse(Rollout.NONE);
    selected =
        snapshot.agents().map(Placement::of).stream()
            .flatMap(placement -> snapshot.nodes().stream().filter(placement::selects))
            .toList();
  }

  /** A DaemonSet's status does not say why a pod is missing, so the cause has to be asked for. */
  public Optional<DaemonSet> shortOfPods() {
    return snapshot
        .agents()
        .filter(set -> selected.stream().anyMatch(node -> node.agents().isEmpty()))
        .or(
            () ->
                snapshot
                    .removers()
                    .filter(
                        set ->
                            plan.released().stream()
                                .anyMatch(node -> !node.hasAgent() && node.removers().isEmpty())));
  }

  /** The most pressing first. */
  public List<Problem> problems(Optional<Refusal> refusal) {
    return Stream.of(
            snapshot.resource().stream()
                .filter(each -> !each.isMarkedForDeletion() || snapshot.agents().isEmpty())
                .flatMap(each -> Flags.problems(each).stream()),
            plan.question().map(Question::problem).stream(),
            refusal.map(this::refused).stream(),
            silentNodes(),
            snapshot.nodes().stream()
                .filter(AgentNode::answers)
                .flatMap(node -> Stream.concat(node.agents().stream(), node.removers().stream()))
                .flatMap(pod -> pod.problem().stream()),
            noNodes(),
            staleRules(),
            kubeProxy())
        .flatMap(problems -> problems)
        .toList();
  }

  /** For an Event, which is all that remains of these nodes. */
  public static Stream<Problem> abandoned(Snapshot snapshot, AgentPlan plan) {
    return plan.abandoned().stream()
        .map(
            node ->
                AgentReason.NODE_ABANDONED.at(
                    Field.annotation(snapshot.subject(), NodeAgentNames.ABANDON_ANNOTATION),
                    "node " + node.name() + " keeps Portico's rules",
                    "Restart it, or run `portico agent --remove --once` on it"));
  }

  public NodeAgentStatus status(NodeAgent resource, List<Problem> problems, Instant now) {
    NodeAgentStatus before = resource.statusOrEmpty();
    Conditions conditions = new Conditions(before.conditions(), resource, now);
    for (String type :
        List.of(AgentReason.ACCEPTED, AgentReason.CONFIRMED, AgentReason.PODS_HEALTHY)) {
      conditions.add(type, Problem.about(type, problems));
    }
    conditions.add(
        AgentReason.ROLLED_OUT, Problem.about(AgentReason.ROLLED_OUT, problems), rollingOut());
    conditions.add(
        AgentReason.OLD_RULES_REMOVED,
        Problem.about(AgentReason.OLD_RULES_REMOVED, problems),
        removing());
    conditions.add(StatusCondition.READY, problems, removing().or(this::rollingOut));
    Optional<DaemonSet> agents = snapshot.agents();
    Mode mode = agents.isPresent() ? Flags.mode(agents.get()).orElse(null) : before.mode();
    Placement placement =
        agents
            .map(Placement::of)
            .orElse(new Placement(before.nodeSelector(), before.tolerations()));
    return new NodeAgentStatus(
        mode,
        agents.isPresent() ? Flags.apiServer(agents.get()).orElse(null) : before.apiServer(),
        placement.nodeSelector(),
        placement.tolerations(),
        rollout.desired(),
        rollout.observed() ? rollout.updated() : 0,
        rollout.ready(),
        plan.question().map(Question::answer).orElse(null),
        conditions.build());
  }

  private Problem refused(Refusal refusal) {
    String namespace = snapshot.installation().namespace();
    return Reason.POD_REFUSED.at(
        new Field("DaemonSet", ObjectKey.of(refusal.set()), "spec.template"),
        "the cluster refuses its pods: " + Prose.clause(refusal.message()),
        // Admission plugins share one status code, so only the text tells them apart.
        refusal.message().contains("PodSecurity")
            ? "The agent needs the host's network; allow that with `kubectl label --overwrite"
                + " namespace "
                + namespace
                + " pod-security.kubernetes.io/enforce=privileged`"
            : "Change the NodeAgent's spec, or the quota or policy of namespace " + namespace);
  }

  private Stream<Problem> silentNodes() {
    List<AgentNode> unremoved = plan.released().stream().filter(node -> !node.answers()).toList();
    // The DaemonSet controller counts their pods against the rollout's budget.
    List<AgentNode> blocking =
        rollout.isComplete()
            ? List.of()
            : selected.stream().filter(node -> !node.answers()).toList();
    return Stream.concat(
        concerning(
            unremoved,
            AgentReason.NODE_NOT_ANSWERING,
            "the rules cannot be removed from %s, whose kubelet does not answer",
            "Bring it back, delete its Node, or give up on it with " + abandon(unremoved)),
        concerning(
            blocking,
            AgentReason.NODE_NOT_ANSWERING,
            "no agent is known to serve on %s, whose kubelet does not answer",
            "Bring it back or delete its Node; until then it slows or halts a rollout"));
  }

  private Stream<Problem> staleRules() {
    return concerning(
        plan.stale(),
        AgentReason.STALE_RULES,
        "no agent keeps the rules on %s up to date",
        "Have it selected again, or confirm their removal as the condition Confirmed says");
  }

  private Stream<Problem> concerning(
      List<AgentNode> nodes, AgentReason reason, String fault, String remedy) {
    return nodes.isEmpty()
        ? Stream.empty()
        : Stream.of(
            reason.at(
                Field.of(snapshot.subject(), ""),
                fault.replace("%s", AgentNode.names(nodes)),
                remedy));
  }

  /** The annotation is replaced whole, so the command repeats the nodes that it names already. */
  private String abandon(List<AgentNode> nodes) {
    NavigableSet<String> names =
        Ledger.words(snapshot.annotation(NodeAgentNames.ABANDON_ANNOTATION));
    nodes.stream().limit(20).map(AgentNode::name).forEach(names::add);
    return snapshot.annotate(NodeAgentNames.ABANDON_ANNOTATION, String.join(",", names));
  }

  private Stream<Problem> noNodes() {
    return snapshot.agents().isEmpty() || snapshot.isEnding() || !selected.isEmpty()
        ? Stream.empty()
        : Stream.of(
            AgentReason.NO_NODES.at(
                Field.of(snapshot.subject(), "spec.nodeSelector"),
                "no node is selected",
                "Label the nodes, or change nodeSelector and tolerations"));
  }

  private Stream<Problem> kubeProxy() {
    return snapshot.resource().stream()
        .filter(each -> each.getSpec().removeKubeProxyRules() && !each.isMarkedForDeletion())
        .flatMap(each -> snapshot.kubeProxyPods().stream().limit(1))
        .map(
            pod ->
                AgentReason.KUBE_PROXY_STILL_RUNS.at(
                    Field.of(snapshot.subject(), "spec.removeKubeProxyRules"),
                    "kube-proxy's rules stay while it runs, as in Pod " + pod,
                    "Stop kube-proxy on every node, or unset the field"));
  }

  private Optional<Waiting> rollingOut() {
    if (snapshot.isEnding() && plan.question().isEmpty()) {
      return Optional.of(new Waiting("Stopping", "The agents are being stopped."));
    }
    if (rollout.isComplete()) {
      return Optional.empty();
    }
    List<AgentNode> unready =
        selected.stream()
            .filter(node -> node.agents().stream().noneMatch(AgentPod::ready))
            .toList();
    return Optional.of(
        new Waiting(
            "RollingOut",
            unready.isEmpty()
                ? "Waiting for the DaemonSet controller to bring every agent up to date."
                : "Waiting for a ready agent on "
                    + AgentNode.names(unready)
                    + ". If it takes long, read the pod's log, and check spec.apiServer."));
  }

  private Optional<Waiting> removing() {
    return plan.released().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Waiting(
                "RemovingRules",
                "Removing the rules from "
                    + AgentNode.names(plan.released())
                    + ". To leave them there instead: "
                    + abandon(plan.released())
                    + "."));
  }
}
