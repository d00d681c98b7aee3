package dev.portico.operator.apiservice.diagnosis;

import dev.portico.api.APIServiceMonitorSpec;
import java.time.Duration;

/** How often an endpoint is probed, and how many probes it takes to confirm a change. */
public record ProbeTiming(Duration interval, Duration timeout, int failures, int successes) {
  /** The gap between probes that confirm a change, and the least between any two. */
  public static final Duration QUICK = Duration.ofSeconds(1);

  public static ProbeTiming of(APIServiceMonitorSpec spec) {
    return new ProbeTiming(
        Duration.ofSeconds(spec.intervalSeconds()),
        Duration.ofSeconds(spec.timeoutSeconds()),
        spec.failureThreshold(),
        spec.successThreshold());
  }
}
