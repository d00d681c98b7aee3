package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;

@ApiType
public record GcpSettings(
    @Required @JsonPropertyDescription("The ID of the Google Cloud project.") String project,
    @Default("GlobalExternal")
        @JsonPropertyDescription(
            "The kind of load balancer. MultiCluster makes instance groups only.")
        Scheme scheme,
    @Default("NetworkEndpointGroups")
        @JsonPropertyDescription("Whether requests go straight to pods, or to node ports.")
        BackendMode backends) {
  public GcpSettings {
    scheme = requireNonNullElse(scheme, Scheme.GLOBAL_EXTERNAL);
    backends = requireNonNullElse(backends, BackendMode.NETWORK_ENDPOINT_GROUPS);
  }

  /** The kind of load balancer. */
  public enum Scheme {
    @JsonProperty("GlobalExternal")
    GLOBAL_EXTERNAL,
    @JsonProperty("RegionalInternal")
    REGIONAL_INTERNAL,
    @JsonProperty("MultiCluster")
    MULTI_CLUSTER
  }

  /** What a backend service sends requests to. */
  public enum BackendMode {
    @JsonProperty("NetworkEndpointGroups")
    NETWORK_ENDPOINT_GROUPS,
    @JsonProperty("InstanceGroups")
    INSTANCE_GROUPS
  }

  /** The multi-cluster scheme has nothing but instance groups, whatever {@code backends} says. */
  public boolean usesInstanceGroups() {
    return backends == BackendMode.INSTANCE_GROUPS || scheme == Scheme.MULTI_CLUSTER;
  }
}
