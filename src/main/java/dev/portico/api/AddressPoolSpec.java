package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;

/**
 * Each default is given twice: in the schema for the API server, and in the constructor for
 * manifests that never passed through it.
 */
@ApiType
@JsonClassDescription("The addresses, who may use them, and how packets find them.")
@ValidationRule(
    value =
        "self.addresses.all(a, isCIDR(a) || isIP(a) || (a.split('-', 2).size() == 2"
            + " && isIP(a.split('-', 2)[0]) && isIP(a.split('-', 2)[1])))",
    fieldPath = ".addresses",
    message =
        "write each as 192.0.2.7, 192.0.2.0/28 or 192.0.2.200-192.0.2.250, or the same in IPv6")
public record AddressPoolSpec(
    @Required
        @Size(min = 1, max = 256)
        @JsonPropertyDescription(
            "IPv4 and IPv6 addresses, CIDRs, and ranges written first-last. A CIDR includes its"
                + " first and last address, unless those are the network and broadcast addresses of"
                + " the nodes' subnet.")
        List<@Size(max = 91) String> addresses,
    @JsonPropertyDescription("The namespaces whose Services may use the pool. Empty allows all.")
        List<@Pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$") String> allowedNamespaces,
    @Default("Automatic")
        @JsonPropertyDescription(
            "Automatic: any LoadBalancer Service may be given an address. OnRequest: only one that"
                + " asks for this pool or for one of its addresses.")
        Assignment assignment,
    @Default("false")
        @JsonPropertyDescription(
            "Also serves LoadBalancer Services that have no loadBalancerClass. Leave it off where"
                + " a cloud or another allocator serves those.")
        boolean serveClassless,
    @Default("false")
        @JsonPropertyDescription(
            "Lets Services of the allowed namespaces name these addresses in spec.externalIPs.")
        boolean allowExternalIPs,
    @Default("false")
        @JsonPropertyDescription(
            "Lets Services of different namespaces share an address, if they have the same sharing"
                + " key.")
        boolean allowSharingAcrossNamespaces,
    @Default("{}") @JsonPropertyDescription("How packets for the addresses reach a node.")
        Announcement announcement) {

  public AddressPoolSpec {
    addresses = EmptyDefaults.orEmpty(addresses);
    allowedNamespaces = EmptyDefaults.orEmpty(allowedNamespaces);
    assignment = requireNonNullElse(assignment, Assignment.AUTOMATIC);
    announcement =
        requireNonNullElse(announcement, new Announcement(Mode.LAYER2, Map.of(), List.of()));
  }

  /** Whether a Service has to ask. */
  public enum Assignment {
    @JsonProperty("Automatic")
    AUTOMATIC,
    @JsonProperty("OnRequest")
    ON_REQUEST
  }

  /** Who attracts the packets. */
  public enum Mode {
    @JsonProperty("Layer2")
    LAYER2,
    @JsonProperty("Routed")
    ROUTED
  }

  @ApiType
  @ValidationRule(
      value = "self.mode == 'Layer2' || (!has(self.nodeSelector) && !has(self.interfaces))",
      message = "nodeSelector and interfaces apply only to mode Layer2; remove them")
  public record Announcement(
      @Default("Layer2")
          @JsonPropertyDescription(
              "Layer2: one node's agent answers ARP and NDP for each address. Routed: something"
                  + " else, such as BGP or a static route, brings the packets to the nodes.")
          Mode mode,
      @JsonPropertyDescription("Labels that a node must have to announce.")
          Map<String, String> nodeSelector,
      @Size(max = 16)
          @JsonPropertyDescription(
              "The network interfaces that may announce. Empty leaves the choice to the agent.")
          List<@Pattern("^[A-Za-z0-9][-A-Za-z0-9_.]{0,14}$") String> interfaces) {

    public Announcement {
      mode = requireNonNullElse(mode, Mode.LAYER2);
      nodeSelector = EmptyDefaults.orEmpty(nodeSelector);
      interfaces = EmptyDefaults.orEmpty(interfaces);
    }
  }

  public boolean allows(String namespace) {
    return allowedNamespaces.isEmpty() || allowedNamespaces.contains(namespace);
  }
}
