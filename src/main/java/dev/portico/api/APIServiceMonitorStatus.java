package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription("What the probes found.")
public record APIServiceMonitorStatus(
    @JsonPropertyDescription(
            "Accepted, APIsHealthy, Ready, and with manageAvailable also AvailableManaged. Ready is"
                + " about the monitor, not about the APIs.")
        List<StatusCondition> conditions,
    @JsonPropertyDescription("How many APIServices the monitor selects.") int monitoredCount,
    @JsonPropertyDescription("How many of them are failing.") int failingCount,
    @JsonPropertyDescription("The first 100 failing APIServices, by name.")
        List<FailingApi> failing,
    @JsonPropertyDescription("The APIServices whose certificate is valid, but expires soon.")
        List<String> expiringSoon,
    @JsonPropertyDescription("The entries of spec.names that name no remote APIService.")
        List<String> unmatchedNames,
    @JsonPropertyDescription(
            "The selected APIServices that are probed with another monitor's settings, and that"
                + " monitor.")
        Map<String, String> governedElsewhere) {
  public static final APIServiceMonitorStatus EMPTY =
      new APIServiceMonitorStatus(List.of(), 0, 0, List.of(), List.of(), List.of(), Map.of());

  public APIServiceMonitorStatus {
    conditions = EmptyDefaults.orEmpty(conditions);
    failing = EmptyDefaults.orEmpty(failing);
    expiringSoon = EmptyDefaults.orEmpty(expiringSoon);
    unmatchedNames = EmptyDefaults.orEmpty(unmatchedNames);
    governedElsewhere = EmptyDefaults.orEmpty(governedElsewhere);
  }

  public Optional<FailingApi> failure(String apiService) {
    return failing.stream().filter(each -> each.name().equals(apiService)).findFirst();
  }

  /** What an APIService has outlived. */
  public enum Orphaned {
    @JsonProperty("ServiceDeleted")
    SERVICE_DELETED,
    @JsonProperty("NamespaceDeleted")
    NAMESPACE_DELETED
  }

  @ApiType
  public record FailingApi(
      @Required @JsonPropertyDescription("The APIService's name.") String name,
      @Required @JsonPropertyDescription("Its Service, as namespace/name.") String service,
      @Required @JsonPropertyDescription("The reason of its first false condition.") String reason,
      @Required @JsonPropertyDescription("The cause and its remedy.") String message,
      @JsonPropertyDescription("Set if its Service, or that Service's namespace, is gone.")
          @Nullable Orphaned orphaned,
      @JsonPropertyDescription("How many ready endpoints it has.") int endpointCount,
      @JsonPropertyDescription("The verdicts on up to 16 of them, the failing ones first.")
          List<EndpointVerdict> endpoints,
      @JsonPropertyDescription("How many namespaces it keeps in Terminating.")
          int blockedNamespaceCount,
      @JsonPropertyDescription("The first 20 of them, by name.") List<String> blockedNamespaces) {
    public FailingApi {
      endpoints = EmptyDefaults.orEmpty(endpoints);
      blockedNamespaces = EmptyDefaults.orEmpty(blockedNamespaces);
    }
  }

  @ApiType
  public record EndpointVerdict(
      @Required @JsonPropertyDescription("The address and port that were probed.") String address,
      @JsonPropertyDescription("The pod at that address, if it is one.") @Nullable String pod,
      @JsonPropertyDescription("Whether it answers, with a certificate that would be accepted.")
          boolean healthy,
      @Required @JsonPropertyDescription("Reachable, or the cause of the failure.") String reason,
      @Required @JsonPropertyDescription("What the endpoint did.") String message) {}
}
