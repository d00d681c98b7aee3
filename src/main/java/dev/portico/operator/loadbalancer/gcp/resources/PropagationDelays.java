package dev.portico.operator.loadbalancer.gcp.resources;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Config Connector reports a change as done when the cloud has accepted it, not when its proxies
 * and health checks have followed. So some steps wait by the clock. The start of each wait is noted
 * on the URL map, for as long as the plan asks about it.
 */
final class PropagationDelays {
  private final CloudPlanBuilder builder;
  private final Map<String, Instant> recorded = new HashMap<>();
  private final Map<String, Instant> asked = new TreeMap<>();

  PropagationDelays(CloudPlanBuilder builder) {
    this.builder = builder;
    builder
        .recordedOnUrlMap(StateAnnotations.DELAYS)
        .map(word -> word.split("=", 2))
        .forEach(
            states ->
                StateAnnotations.instant(states[states.length - 1])
                    .ifPresent(since -> recorded.put(states[0], since)));
  }

  /**
   * Whether the switch delay, and so many more seconds, have passed.
   *
   * @param begun whether the cloud has the change that is waited for
   */
  boolean isOver(String key, boolean begun, int moreSeconds) {
    if (builder.snapshot.switchDelay().isZero()) {
      return true;
    }
    if (!begun && !recorded.containsKey(key)) {
      return false;
    }
    Instant since = recorded.getOrDefault(key, builder.snapshot.now());
    asked.put(key, since);
    return builder.hasPassed(since.plus(builder.snapshot.switchDelay()).plusSeconds(moreSeconds));
  }

  String annotation() {
    return asked.entrySet().stream()
        .map(entry -> entry.getKey() + "=" + entry.getValue().getEpochSecond())
        .collect(Collectors.joining(" "));
  }
}
