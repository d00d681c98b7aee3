package dev.portico.operator.loadbalancer.haproxy;

import static java.util.Objects.requireNonNullElse;

import dev.portico.operator.workload.PodEnvironment;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetStatus;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.apps.DeploymentCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An upgrade replaces the node agents and the HAProxy pods, and the agents must go first: while a
 * node has none, its rules go on leading to a pod that has stopped.
 *
 * @param pods the agents'
 */
record AgentRolloutGate(Optional<DaemonSet> agents, List<Pod> pods, Instant now) {
  /** One dead node stalls a DaemonSet's rollout, and must not hold up the proxy's for ever. */
  private static final Duration STALLED = Duration.ofMinutes(10);

  /** A paused Deployment still scales, and replaces pods that are lost. */
  Deployment pausing(Deployment desired, Optional<Deployment> current) {
    return current.filter(found -> mustWait(found, desired.getSpec().getTemplate())).isPresent()
        ? new DeploymentBuilder(desired).editSpec().withPaused(true).endSpec().build()
        : desired;
  }

  static boolean isPaused(Deployment deployment) {
    return Boolean.TRUE.equals(deployment.getSpec().getPaused());
  }

  private boolean mustWait(Deployment current, PodTemplateSpec wanted) {
    boolean upgrading = isPaused(current) || !isSameBuild(current.getSpec().getTemplate(), wanted);
    return upgrading
        && agents.filter(set -> !hasRolledOut(set, wanted)).isPresent()
        && !hasStalled(current);
  }

  private static boolean hasRolledOut(DaemonSet agents, PodTemplateSpec wanted) {
    DaemonSetStatus status = agents.getStatus();
    return isSameBuild(agents.getSpec().getTemplate(), wanted)
        && agents.getMetadata().getGeneration().equals(status.getObservedGeneration())
        && requireNonNullElse(status.getUpdatedNumberScheduled(), 0)
            >= status.getDesiredNumberScheduled()
        && requireNonNullElse(status.getNumberUnavailable(), 0) == 0;
  }

  private boolean hasStalled(Deployment current) {
    Optional<String> pausedAt =
        Stream.ofNullable(current.getStatus())
            .flatMap(status -> status.getConditions().stream())
            .filter(condition -> "DeploymentPaused".equals(condition.getReason()))
            .map(DeploymentCondition::getLastUpdateTime)
            .findFirst();
    return pausedAt.isPresent()
        && Stream.concat(
                pausedAt.stream(),
                pods.stream().map(pod -> pod.getMetadata().getCreationTimestamp()))
            .allMatch(time -> Instant.parse(time).plus(STALLED).isBefore(now));
  }

  /** In what all pods take from the operator. */
  private static boolean isSameBuild(PodTemplateSpec one, PodTemplateSpec other) {
    Container first = one.getSpec().getContainers().get(0);
    Container second = other.getSpec().getContainers().get(0);
    return first.getImage().equals(second.getImage())
        && PodEnvironment.inheritedBy(first).equals(PodEnvironment.inheritedBy(second));
  }
}
