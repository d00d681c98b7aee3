package dev.portico.operator.loadbalancer.gcp.resources;

import java.time.Duration;
import java.util.Set;

/** How far Google has come with a managed certificate. */
record ManagedCertificateState(CloudPlanBuilder builder, Set<String> attached) {
  static final String NOT_ISSUED = "pending";

  /** Google may need this long to present a managed certificate that it calls active. */
  private static final Duration ACTIVATION = Duration.ofMinutes(30);

  /** The next value of {@link StateAnnotations#ISSUED}. Empty if nobody saw it happen. */
  String annotation(String name) {
    ObservedObject found = builder.snapshot.find(name).orElse(null);
    if (found == null) {
      return "";
    }
    String stored = found.annotation(StateAnnotations.ISSUED);
    if (found.status().at("/observedState/expireTime").asText().isEmpty()) {
      return found.isApplied() || !stored.isEmpty() ? NOT_ISSUED : "";
    }
    boolean hasPredecessor =
        attached.stream().anyMatch(old -> !old.equals(name) && CloudScope.haveSameRole(old, name));
    return stored.equals(NOT_ISSUED) || (stored.isEmpty() && hasPredecessor)
        ? Long.toString(builder.snapshot.now().getEpochSecond())
        : stored;
  }

  /** Whether it can stand in for its predecessor. */
  boolean isActive(String name) {
    String issued = annotation(name);
    return !issued.equals(NOT_ISSUED)
        && StateAnnotations.instant(issued)
            .map(since -> builder.hasPassed(since.plus(ACTIVATION)))
            .orElse(true);
  }
}
