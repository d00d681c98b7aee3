package dev.portico.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Backend.Protocol;
import dev.portico.api.Field;
import dev.portico.api.HealthCheck;
import dev.portico.api.HealthCheck.Readiness;
import dev.portico.api.HealthCheck.Request;
import dev.portico.api.HealthCheck.Source;
import dev.portico.api.Reason;
import dev.portico.api.gke.BackendConfigSpec.Check;
import dev.portico.routing.ActiveCheck;
import dev.portico.routing.CheckPath;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Builds a health check in layers: defaults, the readiness probe, the BackendConfig. */
final class HealthChecks {
  private static final int MAX_SECONDS = ActiveCheck.MAX_SECONDS;
  private static final int MAX_THRESHOLD = ActiveCheck.MAX_THRESHOLD;
  private static final Map<String, HealthCheck.Type> TYPES =
      Arrays.stream(HealthCheck.Type.values())
          .collect(Collectors.toUnmodifiableMap(HealthCheck.Type::name, type -> type));

  private HealthChecks() {}

  /** A node hands each check to any of the pods, so nodes are asked seldom and judged slowly. */
  static HealthCheck from(Probes.Choice choice, Protocol protocol, boolean instanceGroups) {
    Optional<Readiness> probe = choice.probe();
    int usual = instanceGroups ? 60 : 15;
    int interval =
        probe
            .map(found -> Math.min(found.periodSeconds(), MAX_SECONDS) + (instanceGroups ? 60 : 0))
            .map(seconds -> Math.min(seconds, MAX_SECONDS))
            .orElse(usual);
    return new HealthCheck(
        probe.isPresent() ? Source.READINESS_PROBE : Source.DEFAULT,
        probe.map(Readiness::request).orElseGet(() -> plain(protocol)),
        interval,
        Math.min(probe.map(Readiness::timeoutSeconds).orElse(usual), interval),
        1,
        instanceGroups ? 10 : 2,
        probe.orElse(null),
        choice.passedOver().orElse(null));
  }

  static HealthCheck overridden(HealthCheck base, Check given, Field field, Findings findings) {
    int interval =
        findings
            .within(field.child("checkIntervalSec"), given.checkIntervalSec(), 1, MAX_SECONDS)
            .orElse(base.intervalSeconds());
    Optional<Integer> timeout =
        findings.within(field.child("timeoutSec"), given.timeoutSec(), 1, MAX_SECONDS);
    if (timeout.orElse(0) > interval) {
      findings.add(
          Reason.NO_EFFECT.at(
              field.child("timeoutSec"),
              "it is cut to the interval of " + interval + " seconds",
              "Lower it, or raise checkIntervalSec"));
    }
    return new HealthCheck(
        Source.BACKEND_CONFIG,
        request(base.request(), given, field, findings),
        interval,
        Math.min(timeout.orElse(base.timeoutSeconds()), interval),
        findings
            .within(field.child("healthyThreshold"), given.healthyThreshold(), 1, MAX_THRESHOLD)
            .orElse(base.healthyThreshold()),
        findings
            .within(field.child("unhealthyThreshold"), given.unhealthyThreshold(), 1, MAX_THRESHOLD)
            .orElse(base.unhealthyThreshold()),
        base.probe(),
        base.passedOver());
  }

  private static Request request(Request base, Check given, Field field, Findings findings) {
    Field pathField = field.child("requestPath");
    Optional<String> path =
        Optional.ofNullable(given.requestPath())
            .filter(text -> !text.isEmpty())
            .flatMap(
                text ->
                    CheckPath.parse(text)
                        .orReport(
                            fault ->
                                findings.invalid(
                                    pathField,
                                    Field.quote(text) + " " + fault + ", so it is not used",
                                    "Write it like /healthz")))
            .map(CheckPath::value);
    HealthCheck.Type type =
        findings
            .oneOf(field.child("type"), given.type(), TYPES)
            .orElse(
                path.isPresent() && !hasPath(base.type()) ? HealthCheck.Type.HTTP : base.type());
    if (type == HealthCheck.Type.GRPC && findings.platform() == Platform.HAPROXY) {
      findings.add(
          Reason.NO_EFFECT.at(
              field.child("type"),
              "HAProxy only checks that the port accepts connections",
              "Use TCP, and a gRPC readiness probe"));
      type = HealthCheck.Type.TCP;
    }
    if (path.isPresent() && !hasPath(type)) {
      findings.add(
          Reason.NO_EFFECT.at(pathField, "a check of type " + type + " has no path", "Remove it"));
    }
    return new Request(
        type,
        findings.within(field.child("port"), given.port(), 1, 65535).orElse(null),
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
          case H2C -> HealthCheck.Type.TCP;
        };
    return new Request(type, null, hasPath(type) ? "/" : null, null, null);
  }

  private static boolean hasPath(HealthCheck.Type type) {
    return type != HealthCheck.Type.TCP && type != HealthCheck.Type.GRPC;
  }
}
