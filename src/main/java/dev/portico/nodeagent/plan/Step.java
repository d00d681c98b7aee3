package dev.portico.nodeagent.plan;

import io.fabric8.kubernetes.api.model.apps.DaemonSet;

/** What becomes of the agents' DaemonSet. */
public sealed interface Step {
  /** It stays exactly as it is, or absent. */
  record Leave() implements Step {}

  record Apply(DaemonSet desired) implements Step {}

  /** It selects no node any more, and stays for the sake of its {@link Ledger}. */
  record Stop() implements Step {}

  record Delete() implements Step {}
}
