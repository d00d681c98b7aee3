package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
    @JsonPropertyDescription(
            "ExternalNames that do not resolve, or only to forbidden addresses, with the reason.")
        Map<String, String> externalNameFaults,
    @JsonPropertyDescription("The cloud resources, and what goes wrong with them. Only gcp has it.")
        @Nullable CloudStatus cloud,
    @JsonPropertyDescription("Accepted, PodsHealthy, Available, Frozen and Ready.")
        List<StatusCondition> conditions,
    @JsonPropertyDescription(
            "2 once every HAProxy pod reads spec.rules of RouteTables. Until then the tables have"
                + " the first release's fields too.")
        @Nullable Integer tableFormat) {

  public static final String AVAILABLE = "Available";
  public static final String FROZEN = "Frozen";
  public static final LoadBalancerStatus EMPTY =
      new LoadBalancerStatus(
          List.of(), null, null, 0, List.of(), Map.of(), Map.of(), null, List.of(), null);

  public LoadBalancerStatus {
    addresses = EmptyDefaults.orEmpty(addresses);
    pendingKeyPairs = EmptyDefaults.orEmpty(pendingKeyPairs);
    refusedKeyPairs = EmptyDefaults.orEmpty(refusedKeyPairs);
    externalNameFaults = EmptyDefaults.orEmpty(externalNameFaults);
    conditions = EmptyDefaults.orEmpty(conditions);
  }

  /** For a provider that serves no ExternalName. */
  public LoadBalancerStatus(
      List<String> addresses,
      @Nullable Integer httpPort,
      @Nullable Integer httpsPort,
      long servedRevision,
      List<String> pendingKeyPairs,
      Map<String, String> refusedKeyPairs,
      @Nullable CloudStatus cloud,
      List<StatusCondition> conditions) {
    this(
        addresses,
        httpPort,
        httpsPort,
        servedRevision,
        pendingKeyPairs,
        refusedKeyPairs,
        Map.of(),
        cloud,
        conditions,
        null);
  }

  public LoadBalancerStatus withConditions(List<StatusCondition> next) {
    return new LoadBalancerStatus(
        addresses,
        httpPort,
        httpsPort,
        servedRevision,
        pendingKeyPairs,
        refusedKeyPairs,
        externalNameFaults,
        cloud,
        next,
        tableFormat);
  }

  public LoadBalancerStatus withServedRevision(long next) {
    return new LoadBalancerStatus(
        addresses,
        httpPort,
        httpsPort,
        next,
        pendingKeyPairs,
        refusedKeyPairs,
        externalNameFaults,
        cloud,
        conditions,
        tableFormat);
  }

  /** What the pods have found wrong with the ExternalName of a Service, if it has one. */
  public Optional<Problem> externalNameProblem(ObjectKey service, @Nullable String externalName) {
    return Optional.ofNullable(externalName)
        .flatMap(
            name ->
                ExternalNameFault.of(externalNameFaults.get(name))
                    .map(fault -> fault.in(service, name)));
  }

  public CloudStatus cloudOrNone() {
    return requireNonNullElse(cloud, CloudStatus.NONE);
  }
}
