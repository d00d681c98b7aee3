package dev.portico.proxy.engine;

import static java.util.Objects.requireNonNull;

import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.process.RuntimeApi;
import dev.portico.routing.RouteTarget;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The front end's statistics as metrics. HAProxy's own exporter would restart its counters at each
 * reload, and label them with the names of 2,000 pooled backends.
 */
final class TrafficMeters {
  private static final Logger LOG = Logger.getLogger(TrafficMeters.class);
  private static final Pattern DROPPED_LOGS = Pattern.compile("\nDroppedLogs: (\\d+)");
  private static final RuntimeCommand FRONT_ENDS = RuntimeCommand.of("show stat -1 1 -1");

  /** By the column of HAProxy's table. */
  private final Map<String, Counter> counters = new HashMap<>();

  private final AtomicLong open = new AtomicLong();
  private final AtomicLong limit = new AtomicLong();
  private final Counter unanswered;
  private final Counter droppedLogLines;
  private @Nullable Sample last;

  private record Sample(
      RuntimeApi api, StatRow frontEnd, long droppedLogLines, UnansweredRequests unanswered) {}

  TrafficMeters(MeterRegistry registry) {
    counters.put("req_tot", registry.counter("portico.haproxy.requests"));
    counters.put("conn_tot", registry.counter("portico.haproxy.connections"));
    counters.put("bin", registry.counter("portico.haproxy.received.bytes"));
    counters.put("bout", registry.counter("portico.haproxy.sent.bytes"));
    for (String code : StatRow.RESPONSE_CLASSES) {
      counters.put("hrsp_" + code, registry.counter("portico.haproxy.responses", "code", code));
    }
    unanswered = registry.counter("portico.haproxy.unanswered.requests");
    droppedLogLines = registry.counter("portico.haproxy.dropped.log.lines");
    registry.gauge("portico.haproxy.open.connections", open);
    registry.gauge("portico.haproxy.max.connections", limit);
  }

  /** Adds what the serving process has counted since the last call. */
  void read(RuntimeApi api, Supplier<Map<String, RouteTarget>> backends) throws IOException {
    if (last == null || !last.api().equals(api)) {
      last = new Sample(api, StatRow.EMPTY, 0, new UnansweredRequests(api));
    }
    Sample before = last;
    StatRow row = StatRow.first(api.ask(FRONT_ENDS));
    long dropped =
        DROPPED_LOGS
            .matcher(api.ask(RuntimeCommand.of("show info")))
            .results()
            .mapToLong(line -> Long.parseLong(line.group(1)))
            .sum();
    last = new Sample(api, row, dropped, before.unanswered());

    counters.forEach(
        (column, counter) ->
            counter.increment((double) (row.get(column) - before.frontEnd().get(column))));
    droppedLogLines.increment((double) (dropped - before.droppedLogLines()));
    open.set(row.get("scur"));
    limit.set(row.get("slim"));
    for (UnansweredRequests.Found found :
        before.unanswered().scan(row.get("req_tot") - row.responses(), backends)) {
      LOG.warnf(
          "Backend %s closed %d request(s) without answering",
          RouteTarget.label(found.target()), found.count());
      unanswered.increment((double) found.count());
      requireNonNull(counters.get("hrsp_5xx")).increment((double) found.count());
    }
  }
}
