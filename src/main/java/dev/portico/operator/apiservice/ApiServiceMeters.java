package dev.portico.operator.apiservice;

import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceDiagnosis;
import dev.portico.operator.apiservice.diagnosis.ConditionValue;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.search.Search;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The metrics of each monitored API, which go when it does. */
@Singleton
final class ApiServiceMeters {
  private static final String LABEL = "apiservice";
  private static final String PREFIX = "portico.apiservice.";
  private static final List<Long> BUCKET_MILLIS = List.of(10L, 50L, 250L, 1000L, 5000L);

  private record Series(String name, String api) {}

  private final MeterRegistry registry;
  private final Map<Series, AtomicLong> gauges = new HashMap<>();

  ApiServiceMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  synchronized void update(AggregatedApi api, ApiServiceDiagnosis diagnosis) {
    set(new Series("available", api.name()), Optional.of(api.isAvailable() ? 1L : 0L));
    set(new Series("reachable", api.name()), level(diagnosis.reachable()));
    set(new Series("certificate.valid", api.name()), level(diagnosis.certificate()));
    // An expiry stays known while the backend is down, which that expiry may be the cause of.
    diagnosis
        .expiry()
        .ifPresent(
            expiry ->
                set(
                    new Series("certificate.expiry.timestamp.seconds", api.name()),
                    Optional.of(expiry.getEpochSecond())));
  }

  void transition(String api, String condition, String reason) {
    registry
        .counter(PREFIX + "transitions", LABEL, api, "condition", condition, "reason", reason)
        .increment();
  }

  void probed(String api, Duration took) {
    Timer.builder(PREFIX + "probe.duration")
        .tag(LABEL, api)
        .serviceLevelObjectives(
            BUCKET_MILLIS.stream().map(Duration::ofMillis).toArray(Duration[]::new))
        .register(registry)
        .record(took);
  }

  synchronized void forget(String api) {
    gauges.keySet().removeIf(series -> series.api().equals(api));
    List.copyOf(Search.in(registry).tag(LABEL, api).meters()).forEach(registry::remove);
  }

  synchronized void forgetAll() {
    gauges.clear();
    List.copyOf(Search.in(registry).tagKeys(LABEL).meters()).forEach(registry::remove);
  }

  private static Optional<Long> level(ConditionValue condition) {
    return condition.holds() || condition.fails()
        ? Optional.of(condition.holds() ? 1L : 0L)
        : Optional.empty();
  }

  private void set(Series series, Optional<Long> value) {
    String name = PREFIX + series.name();
    AtomicLong level = gauges.get(series);
    if (level != null && value.isPresent()) {
      level.set(value.get());
    } else if (value.isPresent()) {
      AtomicLong first = new AtomicLong(value.get());
      gauges.put(series, first);
      Gauge.builder(name, first::get).tag(LABEL, series.api()).register(registry);
    } else if (gauges.remove(series) != null) {
      List.copyOf(registry.find(name).tag(LABEL, series.api()).meters()).forEach(registry::remove);
    }
  }
}
