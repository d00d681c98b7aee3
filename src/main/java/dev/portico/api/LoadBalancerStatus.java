package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription("Where the load balancer answers, and how far it has followed its routes.")
public record LoadBalancerStatus(
    @JsonPropertyDescription("IP addresses or host names.") List<String> addresses,
    @JsonPropertyDescription("The port that HTTP clients use.") @Nullable Integer httpPort,
    @JsonPropertyDescription("The port that HTTPS clients use.") @Nullable Integer httpsPort,
    @JsonPropertyDescription(
            "RouteTables are being served as they were at this resource version, or later.")
        long servedRevision,
    @JsonPropertyDescription(
            "Secrets, as namespace/name, whose key pair the data plane has not received yet.")
        List<String> pendingKeyPairs,
    @JsonPropertyDescription(
            "Secrets, as namespace/name, whose key pair the data plane refused, with its reason.")
        Map<String, String> refusedKeyPairs,
    @JsonPropertyDescription("The cloud resources, and what goes wrong with them. Only gcp has it.")
        @Nullable CloudStatus cloud,
    @JsonPropertyDescription("Accepted, PodsHealthy, Available, Frozen and Ready.")
        List<StatusCondition> conditions) {
  public static final String AVAILABLE = "Available";
  public static final String FROZEN = "Frozen";
  public static final LoadBalancerStatus EMPTY =
      new LoadBalancerStatus(List.of(), null, null, 0, List.of(), Map.of(), null, List.of());

  public LoadBalancerStatus {
    addresses = Absent.orEmpty(addresses);
    pendingKeyPairs = Absent.orEmpty(pendingKeyPairs);
    refusedKeyPairs = Absent.orEmpty(refusedKeyPairs);
    conditions = Absent.orEmpty(conditions);
  }

  public LoadBalancerStatus withConditions(List<StatusCondition> next) {
    return new LoadBalancerStatus(
        addresses,
        httpPort,
        httpsPort,
        servedRevision,
        pendingKeyPairs,
        refusedKeyPairs,
        cloud,
        next);
  }

  public LoadBalancerStatus withServedRevision(long next) {
    return new LoadBalancerStatus(
        addresses, httpPort, httpsPort, next, pendingKeyPairs, refusedKeyPairs, cloud, conditions);
  }

  public CloudStatus cloudOrNone() {
    return requireNonNullElse(cloud, CloudStatus.NONE);
  }
}
