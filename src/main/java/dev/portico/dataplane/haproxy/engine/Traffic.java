package dev.portico.dataplane.haproxy.engine;

import dev.portico.dataplane.haproxy.plan.Command;
import dev.portico.dataplane.haproxy.process.RuntimeApi;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The front end's statistics as metrics. HAProxy's own exporter would restart its counters at each
 * reload, and label them with the names of 2,000 pooled backends.
 */
final class Traffic {
  private static final Command FRONT_ENDS = Command.of("show stat -1 1 -1");

  /** By the column of HAProxy's table. */
  private final Map<String, Counter> counters = new HashMap<>();

  private final AtomicLong open = new AtomicLong();
  private final AtomicLong limit = new AtomicLong();
  private Map<String, Long> previous = Map.of();
  private @Nullable RuntimeApi process;

  Traffic(MeterRegistry registry) {
    counters.put("req_tot", registry.counter("portico.haproxy.requests"));
    counters.put("conn_tot", registry.counter("portico.haproxy.connections"));
    counters.put("bin", registry.counter("portico.haproxy.received.bytes"));
    counters.put("bout", registry.counter("portico.haproxy.sent.bytes"));
    for (String code : List.of("1xx", "2xx", "3xx", "4xx", "5xx", "other")) {
      counters.put("hrsp_" + code, registry.counter("portico.haproxy.responses", "code", code));
    }
    registry.gauge("portico.haproxy.open.connections", open);
    registry.gauge("portico.haproxy.max.connections", limit);
  }

  /** Adds what the serving process has counted since the last call. */
  void read(RuntimeApi api) throws IOException {
    Map<String, Long> current = numbers(api.ask(FRONT_ENDS));
    Map<String, Long> before = api.equals(process) ? previous : Map.of();
    counters.forEach(
        (column, counter) ->
            counter.increment(
                (double) (current.getOrDefault(column, 0L) - before.getOrDefault(column, 0L))));
    open.set(current.getOrDefault("scur", 0L));
    limit.set(current.getOrDefault("slim", 0L));
    previous = current;
    process = api;
  }

  /** The table is a line of names and, as there is one front end, one line of values. */
  private static Map<String, Long> numbers(String table) {
    List<String[]> rows = table.lines().map(line -> line.split(",", -1)).toList();
    Map<String, Long> numbers = new HashMap<>();
    for (int i = 0; rows.size() > 1 && i < Math.min(rows.get(0).length, rows.get(1).length); i++) {
      String value = rows.get(1)[i];
      if (!value.isEmpty() && value.length() <= 18 && value.chars().allMatch(Character::isDigit)) {
        numbers.put(rows.get(0)[i], Long.parseLong(value));
      }
    }
    return numbers;
  }
}
