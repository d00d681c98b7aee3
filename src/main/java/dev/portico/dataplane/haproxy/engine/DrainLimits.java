package dev.portico.dataplane.haproxy.engine;

import dev.portico.dataplane.haproxy.plan.Command;
import dev.portico.dataplane.haproxy.plan.Server;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Cuts the requests that outlast their endpoint by more than their backend allows. */
final class DrainLimits {
  private final Map<Server, Long> deadlines = new HashMap<>();

  /** The time counts from the first call that sees a server draining. */
  List<Command> overdue(Map<Server, Duration> draining, long nanoTime) {
    deadlines.keySet().retainAll(draining.keySet());
    draining.forEach((server, limit) -> deadlines.putIfAbsent(server, nanoTime + limit.toNanos()));
    return deadlines.entrySet().stream()
        .filter(deadline -> nanoTime - deadline.getValue() >= 0)
        .map(deadline -> deadline.getKey().cut())
        .toList();
  }
}
