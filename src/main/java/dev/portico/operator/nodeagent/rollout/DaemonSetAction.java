package dev.portico.operator.nodeagent.rollout;

import io.fabric8.kubernetes.api.model.apps.DaemonSet;

/** What becomes of the agents' DaemonSet. */
public sealed interface DaemonSetAction {
  /** It stays exactly as it is, or absent. */
  record Leave() implements DaemonSetAction {}

  record Apply(DaemonSet desired) implements DaemonSetAction {}

  /** It selects no node any more, and stays for the sake of its {@link NodesWithRules}. */
  record Stop() implements DaemonSetAction {}

  record Delete() implements DaemonSetAction {}
}
