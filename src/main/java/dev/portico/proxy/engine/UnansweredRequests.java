package dev.portico.proxy.engine;

import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.process.RuntimeApi;
import dev.portico.routing.RouteTarget;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Finds the requests that a backend closed without answering. Unless it was the first on its
 * HTTP/1.1 connection, HAProxy ends such an HTTP/1.1 request without a response, a log line or a
 * counter. It shows only as one that a backend was given, and that is neither open nor answered.
 */
final class UnansweredRequests {
  /** Bounds the time for which looking can delay a change. */
  private static final Duration BUDGET = Duration.ofMillis(5);

  private static final int READINGS = 3;

  /** Requests that were found since the last call. */
  record Found(RouteTarget target, long count) {}

  private final RuntimeApi api;
  private final Deque<Map.Entry<String, RouteTarget>> due = new ArrayDeque<>();
  private final Map<String, Long> reported = new HashMap<>();
  private final Map<Map.Entry<String, RouteTarget>, Long> suspected = new HashMap<>();
  private long total;

  /** For one process, whose counters start at zero. */
  UnansweredRequests(RuntimeApi api) {
    this.api = api;
  }

  /**
   * Takes the backends in turn. A request that starts or ends during a reading looks unanswered
   * too, so a rise counts only if the next call still sees it.
   *
   * @param withoutResponse the front end's count, which includes open requests
   */
  List<Found> scan(long withoutResponse, Supplier<Map<String, RouteTarget>> backends)
      throws IOException {
    List<Found> found = new ArrayList<>();
    for (Map.Entry<Map.Entry<String, RouteTarget>, Long> suspect : suspected.entrySet()) {
      long count = Math.min(suspect.getValue(), unreported(suspect.getKey().getKey()));
      if (count > 0) {
        reported.merge(suspect.getKey().getKey(), count, Long::sum);
        total += count;
        found.add(new Found(suspect.getKey().getValue(), count));
      }
    }
    suspected.clear();
    if (withoutResponse > total) {
      if (due.isEmpty()) {
        due.addAll(backends.get().entrySet());
      }
      long deadline = System.nanoTime() + BUDGET.toNanos();
      while (!due.isEmpty() && System.nanoTime() - deadline < 0) {
        Map.Entry<String, RouteTarget> backend = due.removeFirst();
        long count = unreported(backend.getKey());
        if (count > 0) {
          suspected.put(backend, count);
        }
      }
    }
    return found;
  }

  private long unreported(String backend) throws IOException {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < READINGS && least > 0; i++) {
      StatRow row = StatRow.first(api.ask(RuntimeCommand.of("show stat", backend, "2", "-1")));
      least =
          Math.min(
              least,
              row.get("stot")
                  - row.get("scur")
                  - row.responses()
                  - reported.getOrDefault(backend, 0L));
    }
    return least;
  }
}
