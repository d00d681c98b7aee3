package dev.portico.operator.ingress.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.HealthCheck;
import dev.portico.api.HealthCheck.Readiness;
import dev.portico.api.HealthCheck.Request;
import dev.portico.api.HealthCheck.Source;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.gke.BackendConfigSpec.Check;
import dev.portico.problem.ObjectField;
import dev.portico.routing.ActiveHealthCheck;
import dev.portico.routing.HealthCheckPath;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Builds a health check in layers: defaults, the readiness probe, the BackendConfig. */
final class HealthCheckBuilder {
  private static final int MAX_SECONDS = ActiveHealthCheck.MAX_SECONDS;
  private static final int MAX_THRESHOLD = ActiveHealthCheck.MAX_THRESHOLD;
  private static final Map<String, HealthCheck.Type> TYPES =
      Arrays.stream(HealthCheck.Type.values())
          .collect(Collectors.toUnmodifiableMap(HealthCheck.Type::name, type -> type));

  private HealthCheckBuilder() {}

  /**
   * With instance groups, a node passes each check to any of the pods. So checks are less frequent
   * there, and more of them must fail before a node is unhealthy.
   */
  static HealthCheck from(
      ReadinessProbes.Choice choice, Protocol protocol, boolean instanceGroups) {
    Optional<Readiness> probe = choice.probe();
    int byDefault = instanceGroups ? 60 : 15;
    int interval =
        probe
            .map(found -> Math.min(found.periodSeconds(), MAX_SECONDS) + (instanceGroups ? 60 : 0))
            .map(seconds -> Math.min(seconds, MAX_SECONDS))
            .orElse(byDefault);
    return new HealthCheck(
        probe.isPresent() ? Source.READINESS_PROBE : Source.DEFAULT,
        probe.map(Readiness::request).orElseGet(() -> plain(protocol)),
        interval,
        Math.min(probe.map(Readiness::timeoutSeconds).orElse(byDefault), interval),
        1,
        instanceGroups ? 10 : 2,
        probe.orElse(null),
        choice.passedOver().orElse(null));
  }

  static HealthCheck overridden(
      HealthCheck base, Check given, ObjectField field, ProblemCollector collector) {
    int interval =
        collector
            .within(field.child("checkIntervalSec"), given.checkIntervalSec(), 1, MAX_SECONDS)
            .orElse(base.intervalSeconds());
    Optional<Integer> timeout =
        collector.within(field.child("timeoutSec"), given.timeoutSec(), 1, MAX_SECONDS);
    if (timeout.orElse(0) > interval) {
      collector.noEffect(
          field.child("timeoutSec"),
          "it is cut to the interval of " + interval + " seconds",
          "Lower it, or raise checkIntervalSec");
    }
    return new HealthCheck(
        Source.BACKEND_CONFIG,
        request(base.request(), given, field, collector),
        interval,
        Math.min(timeout.orElse(base.timeoutSeconds()), interval),
        collector
            .within(field.child("healthyThreshold"), given.healthyThreshold(), 1, MAX_THRESHOLD)
            .orElse(base.healthyThreshold()),
        collector
            .within(field.child("unhealthyThreshold"), given.unhealthyThreshold(), 1, MAX_THRESHOLD)
            .orElse(base.unhealthyThreshold()),
        base.probe(),
        base.passedOver());
  }

  private static Request request(
      Request base, Check given, ObjectField field, ProblemCollector collector) {
    ObjectField pathField = field.child("requestPath");
    Optional<String> path =
        Optional.ofNullable(given.requestPath())
            .filter(text -> !text.isEmpty())
            .flatMap(
                text ->
                    HealthCheckPath.parse(text)
                        .orReport(
                            fault ->
                                collector.invalid(
                                    pathField,
                                    ObjectField.quote(text) + " " + fault + ", so it is not used",
                                    "Write it like /healthz")))
            .map(HealthCheckPath::value);
    HealthCheck.Type type =
        collector
            .oneOf(field.child("type"), given.type(), TYPES)
            .orElse(
                path.isPresent() && !hasPath(base.type()) ? HealthCheck.Type.HTTP : base.type());
    if (type == HealthCheck.Type.GRPC && collector.kind() == LoadBalancerKind.HAPROXY) {
      collector.noEffect(
          field.child("type"),
          "HAProxy only checks that the port accepts connections",
          "Use TCP, and a gRPC readiness probe");
      type = HealthCheck.Type.TCP;
    }
    if (path.isPresent() && !hasPath(type)) {
      collector.noEffect(pathField, "a check of type " + type + " has no path", "Remove it");
    }
    return new Request(
        type,
        collector.within(field.child("port"), given.port(), 1, 65535).orElse(null),
        hasPath(type) ? path.orElse(requireNonNullElse(base.path(), "/")) : null,
        hasPath(type) ? base.host() : null,
        type == HealthCheck.Type.GRPC ? base.grpcService() : null);
  }

  private static Request plain(Protocol protocol) {
    HealthCheck.Type type =
        switch (protocol) {
          case HTTP -> HealthCheck.Type.HTTP;
          case HTTPS -> HealthCheck.Type.HTTPS;
          case H2 -> HealthCheck.Type.HTTP2;
          // No type of check speaks plain HTTP/2, and the port may not understand HTTP/1.1.
          case H2C, FCGI -> HealthCheck.Type.TCP;
        };
    return new Request(type, null, hasPath(type) ? "/" : null, null, null);
  }

  private static boolean hasPath(HealthCheck.Type type) {
    return type != HealthCheck.Type.TCP && type != HealthCheck.Type.GRPC;
  }
}
