package dev.portico.operator.nodeagent.rollout;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.core.Pods;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Phrases;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Optional;
import java.util.stream.Stream;

/** A pod of either DaemonSet. */
public record AgentPod(
    ObjectKey key,
    String node,
    boolean isRemover,
    boolean scheduled,
    boolean terminating,
    boolean ready,
    Optional<Problem> problem) {

  static AgentPod of(Pod pod) {
    String bound = pod.getSpec().getNodeName();
    String node = bound != null ? bound : intendedNode(pod.getSpec());
    PodStatus status = requireNonNullElse(pod.getStatus(), new PodStatus());
    boolean terminating = pod.isMarkedForDeletion();
    return new AgentPod(
        ObjectKey.of(pod),
        node,
        NodeAgentNames.REMOVERS.equals(pod.getMetadata().getLabels().get(NodeAgentNames.LABEL)),
        bound != null,
        terminating,
        !terminating && Pods.isReady(status),
        terminating ? Optional.empty() : problem(ObjectField.of(pod, ""), node, status));
  }

  /** The DaemonSet controller pins each pod to its node with an affinity. */
  private static String intendedNode(PodSpec spec) {
    return AgentDaemonSets.pinnedNodes(spec).stream().findFirst().orElse("");
  }

  private static Optional<Problem> problem(ObjectField pod, String node, PodStatus status) {
    Optional<PodCondition> unschedulable = Pods.unschedulable(status);
    if (unschedulable.isPresent()) {
      return Optional.of(
          Reason.POD_UNSCHEDULABLE.at(
              pod,
              "node "
                  + node
                  + " has no room for it: "
                  + Phrases.clause(unschedulable.get().getMessage()),
              "Free the node's port "
                  + AgentDaemonSets.STATUS_PORT
                  + ", or change spec.resources or spec.priorityClassName of the NodeAgent"));
    }
    return status.getContainerStatuses().stream()
        .flatMap(container -> Stream.ofNullable(container.getState()))
        .flatMap(state -> fault(state).stream())
        .findFirst()
        .map(
            reason ->
                Pods.isPullFailure(reason)
                    ? Reason.POD_FAILING.at(
                        pod,
                        "node " + node + " cannot pull its image",
                        "Check the operator's --image, and spec.imagePullSecrets of the NodeAgent")
                    : Reason.POD_FAILING.at(
                        pod,
                        "its container on node " + node + " is not running (" + reason + ")",
                        "Read the pod's log and Events"));
  }

  /** A crashing container is terminated and waiting in turn, and either is a fault. */
  private static Optional<String> fault(ContainerState state) {
    return state.getTerminated() != null
        ? Optional.of("exit status " + state.getTerminated().getExitCode())
        : Optional.ofNullable(state.getWaiting())
            .map(ContainerStateWaiting::getReason)
            .filter(reason -> !reason.equals("ContainerCreating"));
  }
}
