package dev.portico.balancer.gcp.plan;

import java.util.Set;

/** A write that is safe now. */
public sealed interface Step {
  /** Creates or updates. See {@link Notes#DROPPED}. */
  record Write(Wanted wanted, Set<String> dropped) implements Step {}

  /** Deletes an object that nothing refers to, and its cloud resource if it owns one. */
  record Delete(Found found) implements Step {}
}
