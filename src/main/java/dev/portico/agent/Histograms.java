package dev.portico.agent;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.stream.IntStream;

/** Timers whose buckets double from 1 ms to about a minute. */
final class Histograms {
  private Histograms() {}

  static Timer of(String name, Tags tags, MeterRegistry metrics) {
    return Timer.builder(name)
        .tags(tags)
        .serviceLevelObjectives(
            IntStream.rangeClosed(0, 16)
                .mapToObj(power -> Duration.ofMillis(1L << power))
                .toArray(Duration[]::new))
        .register(metrics);
  }
}
