package dev.portico.apiservice.plan;

import dev.portico.api.APIServiceMonitorSpec;
import java.time.Duration;

/** How often an endpoint is probed, and how many probes it takes to believe a change. */
public record Pace(Duration interval, Duration timeout, int failures, int successes) {
  /** The gap between probes that confirm a change, and the least between any two. */
  public static final Duration QUICK = Duration.ofSeconds(1);

  public static Pace of(APIServiceMonitorSpec spec) {
    return new Pace(
        Duration.ofSeconds(spec.intervalSeconds()),
        Duration.ofSeconds(spec.timeoutSeconds()),
        spec.failureThreshold(),
        spec.successThreshold());
  }
}
