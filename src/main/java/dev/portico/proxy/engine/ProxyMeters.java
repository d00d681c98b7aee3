package dev.portico.proxy.engine;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;

/** The data plane's counters. All exist from the start, so that a rate is never missing. */
final class ProxyMeters {
  private final Map<ReloadReason, Counter> reloads = new EnumMap<>(ReloadReason.class);
  private final Counter rejections;
  private final Counter liveUpdates;

  ProxyMeters(MeterRegistry registry) {
    for (ReloadReason reason : ReloadReason.values()) {
      reloads.put(reason, registry.counter("portico.haproxy.reloads", "reason", reason.label()));
    }
    rejections = registry.counter("portico.haproxy.rejected.reloads");
    liveUpdates = registry.counter("portico.haproxy.live.updates");
  }

  void reloaded(ReloadReason reason) {
    requireNonNull(reloads.get(reason)).increment();
  }

  void rejected() {
    rejections.increment();
  }

  void updatedLive() {
    liveUpdates.increment();
  }
}
