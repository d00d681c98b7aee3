package dev.portico.operator.nodeagent.rollout;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes that get an agent. */
record AgentPlacement(Map<String, String> nodeSelector, List<Toleration> tolerations) {
  static final List<Toleration> EVERY_TAINT =
      List.of(new TolerationBuilder().withOperator("Exists").build());

  /** A node's network plugin may need Services before the node can become ready. */
  private static final List<Toleration> NODE_CONDITIONS =
      Stream.of(
              "not-ready",
              "unreachable",
              "unschedulable",
              "network-unavailable",
              "disk-pressure",
              "memory-pressure",
              "pid-pressure")
          .map(
              name ->
                  new TolerationBuilder()
                      .withKey("node.kubernetes.io/" + name)
                      .withOperator("Exists")
                      .build())
          .toList();

  static AgentPlacement of(NodeAgentSpec spec) {
    Map<String, String> selector = new TreeMap<>(spec.nodeSelector());
    selector.putIfAbsent("kubernetes.io/os", "linux");
    return new AgentPlacement(
        selector,
        spec.tolerations().isEmpty()
            ? EVERY_TAINT
            : Stream.concat(spec.tolerations().stream(), NODE_CONDITIONS.stream()).toList());
  }

  static AgentPlacement of(DaemonSet set) {
    PodSpec pod = AgentDaemonSets.pod(set);
    return new AgentPlacement(pod.getNodeSelector(), pod.getTolerations());
  }

  /** Empty before the first DaemonSet, and once the agents have been told to stop. */
  static Optional<AgentPlacement> inForce(NodeAgentStatus status) {
    return Optional.of(new AgentPlacement(status.nodeSelector(), status.tolerations()))
        .filter(placement -> !placement.nodeSelector().isEmpty() && !placement.isStopped());
  }

  boolean isStopped() {
    return nodeSelector.containsKey(NodeAgentNames.STOPPED_LABEL);
  }

  boolean selects(AgentNode node) {
    return node.labels().entrySet().containsAll(nodeSelector.entrySet())
        && node.taints().stream()
            .filter(taint -> !"PreferNoSchedule".equals(taint.getEffect()))
            .allMatch(taint -> tolerations.stream().anyMatch(each -> tolerates(each, taint)));
  }

  private static boolean tolerates(Toleration toleration, Taint taint) {
    return isEmptyOr(toleration.getEffect(), taint.getEffect())
        && isEmptyOr(toleration.getKey(), taint.getKey())
        && ("Exists".equals(toleration.getOperator())
            || requireNonNullElse(toleration.getValue(), "")
                .equals(requireNonNullElse(taint.getValue(), "")));
  }

  private static boolean isEmptyOr(@Nullable String pattern, String value) {
    return pattern == null || pattern.isEmpty() || pattern.equals(value);
  }
}
