package dev.portico.operator.nodeagent.rollout;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetStatus;

/** The DaemonSet controller's count of nodes. */
record DaemonSetProgress(int desired, int updated, int ready, boolean observed) {
  static final DaemonSetProgress NONE = new DaemonSetProgress(0, 0, 0, false);

  static DaemonSetProgress of(DaemonSet set) {
    DaemonSetStatus status = set.getStatus();
    return status == null
        ? NONE
        : new DaemonSetProgress(
            requireNonNullElse(status.getDesiredNumberScheduled(), 0),
            requireNonNullElse(status.getUpdatedNumberScheduled(), 0),
            requireNonNullElse(status.getNumberReady(), 0),
            requireNonNullElse(status.getObservedGeneration(), 0L)
                >= set.getMetadata().getGeneration());
  }

  boolean isComplete() {
    return observed && updated >= desired && ready >= desired;
  }
}
