package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.Conditions;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec.Mode;
import dev.portico.api.NodeAgentStatus;
import dev.portico.api.PendingReason;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Phrases;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.time.Instant;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.stream.Stream;

/** What to say of the agents: the problems that need a person, and the NodeAgent's status. */
public final class AgentStatusBuilder {
  private final AgentSnapshot snapshot;
  private final AgentPlan plan;
  private final DaemonSetProgress rollout;
  private final List<AgentNode> selected;

  /** The API server's answer to a pod like those of this DaemonSet. */
  public record Refusal(DaemonSet set, String message) {}

  public AgentStatusBuilder(AgentSnapshot snapshot) {
    this.snapshot = snapshot;
    plan = AgentPlan.of(snapshot);
    rollout = snapshot.agents().map(DaemonSetProgress::of).orElse(DaemonSetProgress.NONE);
    selected =
        snapshot.agents().map(AgentPlacement::of).stream()
            .flatMap(placement -> snapshot.nodes().stream().filter(placement::selects))
            .toList();
  }

  /** A DaemonSet's status does not say why a pod is missing, so the cause has to be asked for. */
  public Optional<DaemonSet> missingPods() {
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
                .flatMap(each -> AgentArguments.problems(each).stream()),
            plan.confirmation().map(ConfirmationRequest::problem).stream(),
            refusal.map(this::refused).stream(),
            unreachableNodes(),
            snapshot.nodes().stream()
                .filter(AgentNode::kubeletReports)
                .flatMap(node -> Stream.concat(node.agents().stream(), node.removers().stream()))
                .flatMap(pod -> pod.problem().stream()),
            noNodes(),
            staleRules(),
            kubeProxy(),
            NodeFaultSummary.problems(snapshot))
        .flatMap(problems -> problems)
        .toList();
  }

  /** For an Event, which is all that remains of these nodes. */
  public static Stream<Problem> abandoned(AgentSnapshot snapshot, AgentPlan plan) {
    return plan.abandoned().stream()
        .map(
            node ->
                Reason.NODE_ABANDONED.at(
                    ObjectField.annotation(snapshot.subject(), NodeAgentNames.ABANDON_ANNOTATION),
                    "node " + node.name() + " keeps Portico's rules",
                    "Restart it, or run `portico agent --remove --once` on it"));
  }

  public NodeAgentStatus status(NodeAgent resource, List<Problem> problems, Instant now) {
    NodeAgentStatus before = resource.statusOrEmpty();
    Conditions conditions = new Conditions(before.conditions(), resource, now);
    for (String type :
        List.of(ConditionTypes.ACCEPTED, ConditionTypes.CONFIRMED, ConditionTypes.PODS_HEALTHY)) {
      conditions.add(type, Problem.about(type, problems));
    }
    conditions.add(
        ConditionTypes.ROLLED_OUT,
        Problem.about(ConditionTypes.ROLLED_OUT, problems),
        rollingOut());
    conditions.add(
        ConditionTypes.OLD_RULES_REMOVED,
        Problem.about(ConditionTypes.OLD_RULES_REMOVED, problems),
        removing());
    conditions.add(
        ConditionTypes.NODES_COMPATIBLE, Problem.about(ConditionTypes.NODES_COMPATIBLE, problems));
    conditions.add(ConditionTypes.READY, Problem.errors(problems), removing().or(this::rollingOut));
    Optional<DaemonSet> agents = snapshot.agents();
    Mode mode = agents.isPresent() ? AgentArguments.mode(agents.get()).orElse(null) : before.mode();
    AgentPlacement placement =
        agents
            .map(AgentPlacement::of)
            .orElse(new AgentPlacement(before.nodeSelector(), before.tolerations()));
    return new NodeAgentStatus(
        mode,
        agents.isPresent()
            ? AgentArguments.apiServer(agents.get()).orElse(null)
            : before.apiServer(),
        placement.nodeSelector(),
        placement.tolerations(),
        rollout.desired(),
        rollout.observed() ? rollout.updated() : 0,
        rollout.ready(),
        plan.confirmation().map(ConfirmationRequest::answer).orElse(null),
        conditions.build());
  }

  private Problem refused(Refusal refusal) {
    String namespace = snapshot.installation().namespace();
    return Reason.POD_REFUSED.at(
        new ObjectField("DaemonSet", ObjectKey.of(refusal.set()), "spec.template"),
        "the cluster refuses its pods: " + Phrases.clause(refusal.message()),
        // Admission plugins share one status code, so only the text tells them apart.
        refusal.message().contains("PodSecurity")
            ? "The agent needs the host's network; allow that with `kubectl label --overwrite"
                + " namespace "
                + namespace
                + " pod-security.kubernetes.io/enforce=privileged`"
            : "Change the NodeAgent's spec, or the quota or policy of namespace " + namespace);
  }

  private Stream<Problem> unreachableNodes() {
    List<AgentNode> unremoved =
        plan.released().stream().filter(node -> !node.kubeletReports()).toList();
    // The DaemonSet controller counts their pods against the rollout's budget.
    List<AgentNode> blocking =
        rollout.isComplete()
            ? List.of()
            : selected.stream().filter(node -> !node.kubeletReports()).toList();
    return Stream.concat(
        concerning(
            unremoved,
            Reason.NODE_NOT_ANSWERING,
            "the rules cannot be removed from %s, whose kubelet does not answer",
            "Bring it back, delete its Node, or give up on it with " + abandon(unremoved)),
        concerning(
            blocking,
            Reason.NODE_NOT_ANSWERING,
            "no agent is known to serve on %s, whose kubelet does not answer",
            "Bring it back or delete its Node; until then it slows or halts a rollout"));
  }

  private Stream<Problem> staleRules() {
    return concerning(
        plan.stale(),
        Reason.STALE_RULES,
        "no agent keeps the rules on %s up to date",
        "Have it selected again, or confirm their removal as the condition Confirmed says");
  }

  private Stream<Problem> concerning(
      List<AgentNode> nodes, Reason reason, String fault, String remedy) {
    return nodes.isEmpty()
        ? Stream.empty()
        : Stream.of(
            reason.at(
                ObjectField.of(snapshot.subject(), ""),
                fault.replace("%s", AgentNode.names(nodes)),
                remedy));
  }

  /** The annotation is replaced whole, so the command repeats the nodes that it names already. */
  private String abandon(List<AgentNode> nodes) {
    NavigableSet<String> names =
        NodesWithRules.splitList(snapshot.annotation(NodeAgentNames.ABANDON_ANNOTATION));
    nodes.stream().limit(20).map(AgentNode::name).forEach(names::add);
    return snapshot.annotate(NodeAgentNames.ABANDON_ANNOTATION, String.join(",", names));
  }

  private Stream<Problem> noNodes() {
    return snapshot.agents().isEmpty() || snapshot.isDeleting() || !selected.isEmpty()
        ? Stream.empty()
        : Stream.of(
            Reason.NO_NODES.at(
                ObjectField.of(snapshot.subject(), "spec.nodeSelector"),
                "no node is selected",
                "Label the nodes, or change nodeSelector and tolerations"));
  }

  private Stream<Problem> kubeProxy() {
    return snapshot.resource().stream()
        .filter(each -> each.getSpec().removeKubeProxyRules() && !each.isMarkedForDeletion())
        .flatMap(each -> snapshot.kubeProxyPods().stream().limit(1))
        .map(
            pod ->
                Reason.KUBE_PROXY_STILL_RUNS.at(
                    ObjectField.of(snapshot.subject(), "spec.removeKubeProxyRules"),
                    "kube-proxy's rules stay while it runs, as in Pod " + pod,
                    "Stop kube-proxy on every node, or unset the field"));
  }

  private Optional<PendingReason> rollingOut() {
    if (snapshot.isDeleting() && plan.confirmation().isEmpty()) {
      return Optional.of(new PendingReason("Stopping", "The agents are being stopped."));
    }
    if (rollout.isComplete()) {
      return Optional.empty();
    }
    List<AgentNode> unready =
        selected.stream()
            .filter(node -> node.agents().stream().noneMatch(AgentPod::ready))
            .toList();
    return Optional.of(
        new PendingReason(
            "RollingOut",
            unready.isEmpty()
                ? "Waiting for the DaemonSet controller to bring every agent up to date."
                : "Waiting for a ready agent on "
                    + AgentNode.names(unready)
                    + ". If it takes long, read the pod's log, and check spec.apiServer."));
  }

  private Optional<PendingReason> removing() {
    return plan.released().isEmpty()
        ? Optional.empty()
        : Optional.of(
            new PendingReason(
                "RemovingRules",
                "Removing the rules from "
                    + AgentNode.names(plan.released())
                    + ". To leave them there instead: "
                    + abandon(plan.released())
                    + "."));
  }
}
