package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.HealthCheck;
import java.util.Optional;

/**
 * A health check that HAProxy runs.
 *
 * @param port empty for the one that serves requests
 */
public record ActiveHealthCheck(
    HealthCheck.Type type,
    Optional<Integer> port,
    HealthCheckPath path,
    Host host,
    int intervalSeconds,
    int timeoutSeconds,
    int rise,
    int fall) {
  public static final int MAX_SECONDS = 300;
  public static final int MAX_THRESHOLD = 10;

  /** Empty if it is malformed. */
  static Optional<ActiveHealthCheck> of(HealthCheck check, String usualHost) {
    HealthCheck.Request request = check.request();
    Optional<Integer> port = Optional.ofNullable(request.port());
    boolean inRange =
        isUpTo(port.orElse(1), 65535)
            && isUpTo(check.intervalSeconds(), MAX_SECONDS)
            && isUpTo(check.timeoutSeconds(), MAX_SECONDS)
            && isUpTo(check.healthyThreshold(), MAX_THRESHOLD)
            && isUpTo(check.unhealthyThreshold(), MAX_THRESHOLD);
    Optional<HealthCheckPath> path =
        HealthCheckPath.parse(requireNonNullElse(request.path(), "/")).ifValid();
    Optional<Host> host = Host.parse(requireNonNullElse(request.host(), usualHost)).ifValid();
    return inRange && path.isPresent() && host.isPresent()
        ? Optional.of(
            new ActiveHealthCheck(
                request.type(),
                port,
                path.get(),
                host.get(),
                check.intervalSeconds(),
                check.timeoutSeconds(),
                check.healthyThreshold(),
                check.unhealthyThreshold()))
        : Optional.empty();
  }

  private static boolean isUpTo(int value, int most) {
    return value >= 1 && value <= most;
  }
}
