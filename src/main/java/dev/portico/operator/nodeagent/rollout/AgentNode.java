package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.StoredNames;
import dev.portico.problem.Phrases;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Taint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A node, with the pods that the two DaemonSets have on it or have made for it.
 *
 * @param id stands for the name in the {@link NodesWithRules}
 * @param kubeletReports whether its kubelet reports. One that is not ready still runs host-network
 *     pods.
 */
public record AgentNode(
    String name,
    String id,
    Map<String, String> labels,
    List<Taint> taints,
    boolean kubeletReports,
    List<AgentPod> agents,
    List<AgentPod> removers) {

  /** Sorted by name. */
  public static List<AgentNode> all(List<Node> nodes, List<Pod> pods) {
    Map<String, List<AgentPod>> byNode =
        pods.stream()
            .map(AgentPod::of)
            .sorted(Comparator.comparing(AgentPod::key))
            .collect(Collectors.groupingBy(AgentPod::node));
    return nodes.stream()
        .map(node -> of(node, byNode.getOrDefault(node.getMetadata().getName(), List.of())))
        .sorted(Comparator.comparing(AgentNode::name))
        .toList();
  }

  public static AgentNode of(Node node, List<AgentPod> pods) {
    String name = node.getMetadata().getName();
    return new AgentNode(
        name,
        StoredNames.digest(name, 10),
        node.getMetadata().getLabels(),
        node.getSpec() == null ? List.of() : node.getSpec().getTaints(),
        Stream.ofNullable(node.getStatus())
            .flatMap(status -> status.getConditions().stream())
            .anyMatch(
                each -> each.getType().equals("Ready") && !each.getStatus().equals("Unknown")),
        pods.stream().filter(pod -> !pod.isRemover()).toList(),
        pods.stream().filter(AgentPod::isRemover).toList());
  }

  /** Until its pod is gone an agent may still write rules. */
  boolean hasAgent() {
    return agents.stream().anyMatch(AgentPod::scheduled);
  }

  boolean keepsAgent() {
    return agents.stream().anyMatch(pod -> pod.scheduled() && !pod.terminating());
  }

  boolean isCleared() {
    return !hasAgent() && removers.stream().anyMatch(AgentPod::ready);
  }

  /** For a message. */
  static String names(List<AgentNode> nodes) {
    return (nodes.size() == 1 ? "node " : "nodes ")
        + Phrases.some(nodes.stream().map(AgentNode::name).toList(), 5);
  }
}
