package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.StatusCondition;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetStatusBuilder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A cluster in memory: it plays the API server, the DaemonSet controller and the kubelets. */
final class SimulatedNodes {
  final Map<String, Node> nodes = new TreeMap<>();
  final Set<String> withRules = new TreeSet<>();
  final List<ObjectKey> kubeProxyPods = new ArrayList<>();
  NodeAgent resource;
  DaemonSet agents;
  DaemonSet removers;

  private final Map<String, AgentPod> pods = new TreeMap<>();
  private final Set<String> silent = new HashSet<>();
  private int uids;

  SimulatedNodes(String spec) {
    List.of("a", "b", "c").forEach(name -> label(name, name.equals("c") ? "edge" : "main"));
    create(spec);
    settle();
  }

  void label(String name, String pool) {
    nodes.put(
        name,
        Manifests.parse(
            Node.class,
            """
            metadata: {name: %s, labels: {kubernetes.io/os: linux, pool: %s}}
            spec: {}
            status: {conditions: [{type: Ready, status: '%s'}]}
            """,
            name,
            pool,
            silent.contains(name) ? "Unknown" : "True"));
  }

  void setAnswering(String name, boolean answers) {
    silent.remove(name);
    if (!answers) {
      silent.add(name);
    }
    label(name, nodes.get(name).getMetadata().getLabels().get("pool"));
  }

  void create(String spec) {
    resource = Manifests.parse(NodeAgent.class, "metadata: {name: cluster, generation: 0}");
    resource.getMetadata().setUid("uid-" + ++uids);
    edit(spec);
  }

  void edit(String spec) {
    resource.setSpec(Manifests.parse(NodeAgentSpec.class, "---\n{%s}", spec));
    bump(resource);
  }

  void delete() {
    resource.getMetadata().setDeletionTimestamp("2026-01-01T00:00:00Z");
    bump(resource);
  }

  void annotate(String key, String value) {
    snapshot().subject().getMetadata().getAnnotations().put(key, value);
  }

  /** Returns the answer that it gave. */
  String confirm() {
    String answer = AgentPlan.of(snapshot()).confirmation().orElseThrow().answer();
    annotate(NodeAgentNames.CONFIRM_ANNOTATION, answer);
    return answer;
  }

  List<String> flags() {
    return AgentDaemonSets.pod(agents).getContainers().get(0).getArgs();
  }

  List<String> serving() {
    return pods.values().stream()
        .filter(pod -> !pod.isRemover() && pod.ready())
        .map(AgentPod::node)
        .toList();
  }

  List<Problem> problems() {
    return new AgentStatusBuilder(snapshot()).problems(Optional.empty());
  }

  StatusCondition condition(String type) {
    return StatusCondition.find(resource.getStatus().conditions(), type).orElseThrow();
  }

  void settle() {
    for (int round = 0; round < 12; round++) {
      operate();
      runPods();
    }
  }

  AgentSnapshot snapshot() {
    return new AgentSnapshot(
        new AgentInstallation("portico-system", "portico:1", List.of()),
        Optional.ofNullable(resource),
        Optional.ofNullable(agents),
        Optional.ofNullable(removers),
        nodes.entrySet().stream()
            .map(
                node ->
                    AgentNode.of(
                        node.getValue(), Stream.ofNullable(pods.get(node.getKey())).toList()))
            .toList(),
        kubeProxyPods,
        List.of());
  }

  void operate() {
    AgentPlan plan = AgentPlan.of(snapshot());
    plan.nodesWithRules()
        .ifPresent(listed -> agents.getMetadata().getAnnotations().putAll(listed.annotations()));
    if (plan.action() instanceof DaemonSetAction.Apply apply) {
      store(apply.desired());
    } else if (plan.action() instanceof DaemonSetAction.Stop) {
      AgentDaemonSets.pod(agents).getNodeSelector().put(NodeAgentNames.STOPPED_LABEL, "true");
      bump(agents);
    } else if (plan.action() instanceof DaemonSetAction.Delete) {
      agents = null;
    }
    removers = plan.removers().orElse(null);
    if (resource != null && resource.isMarkedForDeletion() && AgentPlan.isFinished(snapshot())) {
      resource = null;
    } else if (resource != null) {
      resource.setStatus(
          new AgentStatusBuilder(snapshot()).status(resource, problems(), Instant.EPOCH));
    }
  }

  private void store(DaemonSet desired) {
    if (agents == null) {
      agents = desired;
      agents.getMetadata().setUid("uid-" + ++uids);
      agents.getMetadata().setGeneration(1L);
    } else if (!agents.getSpec().equals(desired.getSpec())) {
      agents.setSpec(desired.getSpec());
      bump(agents);
    }
  }

  /** One step on each node. A node has one pod at a time, as their common port makes it. */
  void runPods() {
    int desired = 0;
    for (AgentNode node : snapshot().nodes()) {
      boolean serve = agents != null && AgentPlacement.of(agents).selects(node);
      boolean remove =
          removers != null
              && AgentDaemonSets.pinnedNodes(AgentDaemonSets.pod(removers)).contains(node.name());
      desired += serve ? 1 : 0;
      pods.compute(node.name(), (name, pod) -> next(node, pod, serve, remove));
    }
    if (agents != null) {
      agents.setStatus(
          new DaemonSetStatusBuilder()
              .withObservedGeneration(agents.getMetadata().getGeneration())
              .withDesiredNumberScheduled(desired)
              .withUpdatedNumberScheduled(desired)
              .withNumberReady(serving().size())
              .build());
    }
  }

  private AgentPod next(AgentNode node, AgentPod pod, boolean serve, boolean remove) {
    if (pod == null) {
      return serve || remove ? pod(node, !serve, false, false) : null;
    }
    if (pod.terminating()) {
      return node.kubeletReports() ? null : pod;
    }
    if (!(pod.isRemover() ? remove : serve)) {
      return pod(node, pod.isRemover(), true, false);
    }
    if (node.kubeletReports() && pod.isRemover()) {
      withRules.remove(node.name());
    } else if (node.kubeletReports()) {
      withRules.add(node.name());
    }
    return pod(node, pod.isRemover(), false, node.kubeletReports());
  }

  private static AgentPod pod(AgentNode node, boolean removes, boolean terminating, boolean ready) {
    ObjectKey key = new ObjectKey("portico-system", "pod-" + node.name());
    return new AgentPod(key, node.name(), removes, true, terminating, ready, Optional.empty());
  }

  private static void bump(HasMetadata object) {
    object.getMetadata().setGeneration(object.getMetadata().getGeneration() + 1);
  }
}
