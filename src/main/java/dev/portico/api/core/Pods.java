package dev.portico.api.core;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Optional;
import java.util.Set;

/** Reads a pod's status. */
public final class Pods {
  private static final Set<String> STARTING = Set.of("ContainerCreating", "PodInitializing");
  private static final Set<String> PULL_FAILURES =
      Set.of("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull");

  private Pods() {}

  public static boolean isReady(PodStatus status) {
    return condition(status, "Ready", "True").isPresent();
  }

  /** Whether its containers have ended for good, so that it holds nothing on its node. */
  public static boolean isFinished(Pod pod) {
    String phase = pod.getStatus() == null ? null : pod.getStatus().getPhase();
    return "Succeeded".equals(phase) || "Failed".equals(phase);
  }

  /** The scheduler's explanation, if the pod fits on no node. */
  public static Optional<PodCondition> unschedulable(PodStatus status) {
    return condition(status, "PodScheduled", "False");
  }

  /** Whether a container that waits for this reason is only starting. */
  public static boolean isStarting(String reason) {
    return STARTING.contains(reason);
  }

  /** Whether a container that waits for this reason cannot pull its image. */
  public static boolean isPullFailure(String reason) {
    return PULL_FAILURES.contains(reason);
  }

  private static Optional<PodCondition> condition(PodStatus status, String type, String value) {
    return status.getConditions().stream()
        .filter(each -> type.equals(each.getType()) && value.equals(each.getStatus()))
        .findFirst();
  }
}
