package dev.portico.dataplane.node.announce;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Counts every failure, and logs the first of each run. */
final class Faults {
  private static final Logger LOG = Logger.getLogger(Faults.class);
  private static final long RUN_MILLIS = 60_000;

  private final Counter count;
  private final Map<String, Long> lastAt = new HashMap<>();

  Faults(MeterRegistry metrics) {
    count = metrics.counter("portico.announce.failures");
  }

  /** The action completes "Cannot". */
  synchronized void report(String action, @Nullable String cause, long now) {
    count.increment();
    lastAt.values().removeIf(at -> now - at > RUN_MILLIS);
    if (lastAt.put(action, now) == null) {
      LOG.warnf("Cannot %s, and will keep trying: %s", action, cause);
    }
  }
}
