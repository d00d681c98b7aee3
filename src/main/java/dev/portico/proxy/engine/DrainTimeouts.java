package dev.portico.proxy.engine;

import dev.portico.proxy.config.BackendServer;
import dev.portico.proxy.config.RuntimeCommand;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Cuts the requests that outlast their endpoint by more than their backend allows. */
final class DrainTimeouts {
  private final Map<BackendServer, Long> deadlines = new HashMap<>();

  /** The time counts from the first call that sees a server draining. */
  List<RuntimeCommand> overdue(Map<BackendServer, Duration> draining, long nanoTime) {
    deadlines.keySet().retainAll(draining.keySet());
    draining.forEach((server, limit) -> deadlines.putIfAbsent(server, nanoTime + limit.toNanos()));
    return deadlines.entrySet().stream()
        .filter(deadline -> nanoTime - deadline.getValue() >= 0)
        .map(deadline -> deadline.getKey().shutDownSessions())
        .toList();
  }
}
