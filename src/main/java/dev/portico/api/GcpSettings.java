package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@ApiType
@ValidationRule(
    value = "self.scheme != 'RegionalInternal' || (has(self.region) && has(self.subnetwork))",
    message = "RegionalInternal needs region and subnetwork")
@ValidationRule(
    value =
        "self.scheme != 'RegionalInternal' || !self.manageFirewall || (has(self.proxyOnlyRanges) &&"
            + " size(self.proxyOnlyRanges) > 0)",
    message =
        "RegionalInternal needs proxyOnlyRanges for the firewall rule, or manageFirewall: false")
@ValidationRule(
    value =
        "self.scheme == 'MultiCluster' || !self.manageFirewall || (has(self.nodeTags) &&"
            + " size(self.nodeTags) > 0)",
    message = "the firewall rule needs nodeTags; to make it yourself, set manageFirewall: false")
@ValidationRule(
    value = "self.scheme == 'GlobalExternal' || !self.ipv6",
    message = "ipv6 needs scheme GlobalExternal")
@ValidationRule(
    value =
        "self.project == oldSelf.project && self.cluster == oldSelf.cluster && self.__namespace__"
            + " == oldSelf.__namespace__ && self.scheme == oldSelf.scheme && self.network =="
            + " oldSelf.network && (self.scheme != 'RegionalInternal' || (self.region =="
            + " oldSelf.region && self.subnetwork == oldSelf.subnetwork))",
    message =
        "project, cluster, namespace, scheme, network, region and subnetwork cannot change; make"
            + " another class and move the Ingresses to it")
public record GcpSettings(
    @Required
        @Size(max = 100)
        @Pattern("^[a-z][-.:a-z0-9]*$")
        @JsonPropertyDescription("The ID of the Google Cloud project.")
        String project,
    @Required
        @Size(min = 1, max = 100)
        @JsonPropertyDescription(
            "A name for this cluster that no other in the project uses. Cloud names derive from"
                + " it.")
        String cluster,
    @Default(DEFAULT_NAMESPACE)
        @Size(max = 63)
        @Pattern("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")
        @JsonPropertyDescription(
            "Holds the Config Connector objects and their Secrets. The operator needs a Role"
                + " there.")
        String namespace,
    @Default("GlobalExternal")
        @JsonPropertyDescription(
            "The kind of load balancer. MultiCluster makes instance groups only.")
        Scheme scheme,
    @Default("NetworkEndpointGroups")
        @JsonPropertyDescription("Whether requests go straight to pods, or to node ports.")
        BackendMode backends,
    @Default("default")
        @Size(max = 255)
        @JsonPropertyDescription(
            "The cluster's VPC network: a name, or on a Shared VPC"
                + " projects/HOST/global/networks/NAME.")
        String network,
    @Size(max = 63) @JsonPropertyDescription("For RegionalInternal, the region.")
        @Nullable String region,
    @Size(max = 255)
        @JsonPropertyDescription(
            "For RegionalInternal, the subnet of its addresses: a name, or"
                + " projects/HOST/regions/REGION/subnetworks/NAME.")
        @Nullable String subnetwork,
    @Default("false") @JsonPropertyDescription("Gives each load balancer an IPv6 address as well.")
        boolean ipv6,
    @Default("true")
        @JsonPropertyDescription(
            "Whether Portico keeps the firewall rule that lets traffic and health checks in.")
        Boolean manageFirewall,
    @Size(max = 70)
        @JsonPropertyDescription("The nodes' network tags, to which the firewall rule applies.")
        List<String> nodeTags,
    @Size(max = 16)
        @JsonPropertyDescription(
            "For RegionalInternal, the CIDRs of the region's proxy-only subnets.")
        List<String> proxyOnlyRanges,
    @JsonPropertyDescription("Which namespaces may name which cloud addresses.")
        List<Pin> addresses,
    @JsonPropertyDescription("Which namespaces may name which pre-shared certificates.")
        List<Pin> certificates) {
  public static final String DEFAULT_NAMESPACE = "portico-gcp";

  public GcpSettings {
    namespace = requireNonNullElse(namespace, DEFAULT_NAMESPACE);
    scheme = requireNonNullElse(scheme, Scheme.GLOBAL_EXTERNAL);
    backends = requireNonNullElse(backends, BackendMode.NETWORK_ENDPOINT_GROUPS);
    network = requireNonNullElse(network, "default");
    manageFirewall = requireNonNullElse(manageFirewall, true);
    nodeTags = EmptyDefaults.orEmpty(nodeTags);
    proxyOnlyRanges = EmptyDefaults.orEmpty(proxyOnlyRanges);
    addresses = EmptyDefaults.orEmpty(addresses);
    certificates = EmptyDefaults.orEmpty(certificates);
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

  @ApiType
  public record Pin(
      @Required
          @JsonPropertyDescription("The cloud resource's name, or * for all that are not listed.")
          String name,
      @JsonPropertyDescription("The namespaces that may name it, or * for all. Empty allows none.")
          List<String> namespaces,
      @Size(max = 255)
          @JsonPropertyDescription(
              "For an internal address outside the class's subnetwork, its own: a name or a path.")
          @Nullable String subnetwork) {
    public Pin {
      namespaces = EmptyDefaults.orEmpty(namespaces);
    }

    /** The pin that decides about a name. */
    public static Optional<Pin> of(String name, List<Pin> pins) {
      return Stream.of(name, "*")
          .flatMap(wanted -> pins.stream().filter(pin -> pin.name().equals(wanted)))
          .findFirst();
    }

    public boolean allows(String namespace) {
      return namespaces.contains(namespace) || namespaces.contains("*");
    }
  }

  /** The multi-cluster scheme has nothing but instance groups, whatever {@code backends} says. */
  public boolean usesInstanceGroups() {
    return backends == BackendMode.INSTANCE_GROUPS || scheme == Scheme.MULTI_CLUSTER;
  }

  /** Whether both lead to the same cloud resources. */
  public boolean namesSameResourcesAs(GcpSettings other) {
    return project.equals(other.project)
        && cluster.equals(other.cluster)
        && namespace.equals(other.namespace)
        && network.equals(other.network)
        && scheme == other.scheme;
  }
}
