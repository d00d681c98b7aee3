package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** A complete check: defaults, then the readiness probe, then the BackendConfig. */
@ApiType
public record HealthCheck(
    @Required
        @JsonPropertyDescription(
            "The last of Default, ReadinessProbe and BackendConfig that had a say.")
        Source source,
    @Required @JsonPropertyDescription("What is asked of an endpoint.") Request request,
    @Required @Min(1) @JsonPropertyDescription("The time between checks.") int intervalSeconds,
    @Required
        @Min(1)
        @JsonPropertyDescription("How long a check may take. Never above the interval.")
        int timeoutSeconds,
    @Required @Min(1) @JsonPropertyDescription("How many passes in a row make an endpoint healthy.")
        int healthyThreshold,
    @Required @Min(1) @JsonPropertyDescription("How many failures in a row make it unhealthy.")
        int unhealthyThreshold,
    @JsonPropertyDescription(
            "The readiness probe that was used. It is remembered while there are no pods.")
        @Nullable Readiness probe,
    @JsonPropertyDescription("Why the pods' readiness probe was not used.")
        @Nullable String passedOver) {

  /** Where a check came from. */
  public enum Source {
    @JsonProperty("Default")
    DEFAULT,
    @JsonProperty("ReadinessProbe")
    READINESS_PROBE,
    @JsonProperty("BackendConfig")
    BACKEND_CONFIG
  }

  /** What a check speaks. HTTP2 is over TLS; GRPC is not. */
  public enum Type {
    HTTP,
    HTTPS,
    HTTP2,
    TCP,
    GRPC
  }

  @ApiType
  public record Request(
      @Required @JsonPropertyDescription("What the check speaks.") Type type,
      @Min(1)
          @Max(65535)
          @JsonPropertyDescription(
              "Absent: the port that serves requests, which for instance groups is the node port.")
          @Nullable Integer port,
      @JsonPropertyDescription("For the HTTP types, the path and any query.") @Nullable String path,
      @JsonPropertyDescription("For the HTTP types, the Host header.") @Nullable String host,
      @JsonPropertyDescription("For GRPC, the service to ask about.")
          @Nullable String grpcService) {}

  @ApiType
  public record Readiness(
      @Required @JsonPropertyDescription("What the probe asks.") Request request,
      @Required @JsonPropertyDescription("Its period.") int periodSeconds,
      @Required @JsonPropertyDescription("Its timeout.") int timeoutSeconds) {}
}
