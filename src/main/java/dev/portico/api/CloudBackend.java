package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of a backend's settings that only a cloud load balancer has. */
@ApiType
public record CloudBackend(
    @JsonPropertyDescription("For instance groups, the Service port's node port.")
        @Nullable Integer nodePort,
    @JsonPropertyDescription(
            "The self links of the port's standalone network endpoint groups, sorted. Empty until"
                + " GKE has made them.")
        List<String> networkEndpointGroups,
    @JsonPropertyDescription(
            "The Service that Portico keeps beside this one to get those groups from GKE. Absent:"
                + " the Service has its own.")
        @Nullable String companionService,
    @JsonPropertyDescription(
            "For network endpoint groups, the pods' ports, which the firewall must open.")
        List<Integer> targetPorts,
    @JsonPropertyDescription("Cloud CDN. Absent: off.") @Nullable CdnSettings cdn,
    @JsonPropertyDescription("Identity-Aware Proxy. Absent: off.") @Nullable Iap iap,
    @JsonPropertyDescription("The name of a Cloud Armor policy. Absent: none.")
        @Nullable String securityPolicy,
    @JsonPropertyDescription("Request logging. Absent: every request is logged.")
        @Nullable Logging logging) {
  public CloudBackend {
    networkEndpointGroups = EmptyDefaults.orEmpty(networkEndpointGroups);
    targetPorts = EmptyDefaults.orEmpty(targetPorts);
  }

  public boolean controlsAccess() {
    return iap != null || securityPolicy != null;
  }

  @ApiType
  public record Iap(
      @Required @JsonPropertyDescription("The Secret that holds the OAuth client.")
          String secretName,
      @Required @JsonPropertyDescription("The OAuth client's ID, which every sign-in page shows.")
          String clientId,
      @Required
          @JsonPropertyDescription(
              "Identifies this version of the Secret, and so its copy in Config Connector's"
                  + " namespace.")
          String copyName) {
    public static final String ID_KEY = "client_id";

    /** The key of the client's secret, in the Secret and in its copy. */
    public static final String SECRET_KEY = "client_secret";
  }

  @ApiType
  public record Logging(
      @JsonPropertyDescription("Whether requests are logged.") boolean enabled,
      @Min(0) @Max(1) @JsonPropertyDescription("The share of requests to log.")
          double sampleRate) {}
}
