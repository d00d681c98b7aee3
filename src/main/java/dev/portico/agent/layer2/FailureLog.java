package dev.portico.agent.layer2;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Counts every failure. Logs one only if the same action has not failed in the last minute. */
final class FailureLog {
  private static final Logger LOG = Logger.getLogger(FailureLog.class);
  private static final long RUN_MILLIS = 60_000;

  private final Counter count;
  private final Map<String, Long> lastAt = new HashMap<>();

  FailureLog(MeterRegistry metrics) {
    count = metrics.counter("portico.announce.failures");
  }

  /** In the log, the action follows the word "Cannot". */
  synchronized void report(String action, @Nullable String cause, long now) {
    count.increment();
    lastAt.values().removeIf(at -> now - at > RUN_MILLIS);
    if (lastAt.put(action, now) == null) {
      LOG.warnf("Cannot %s, and will keep trying: %s", action, cause);
    }
  }
}
