package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Each default is given twice: in the schema for the API server, and in the constructor for
 * manifests that never passed through it.
 */
@ApiType
@JsonClassDescription("Which Services the agents serve, how, and on which nodes.")
@ValidationRule(
    value = "self.mode != 'Replace' || has(self.apiServer)",
    message =
        "mode Replace needs apiServer, the API server's own URL: its Service address works only"
            + " once an agent serves it")
@ValidationRule(
    value = "self.mode == 'Replace' || !self.removeKubeProxyRules",
    message = "removeKubeProxyRules needs mode Replace")
@ValidationRule(
    value =
        "!has(self.apiServer) ||"
            + " self.apiServer.matches('^https://([A-Za-z0-9.-]+|[[][0-9A-Fa-f:.]+[]])(:[0-9]{1,5})?(/[A-Za-z0-9._~/-]*)?$')",
    message = "apiServer must be a URL such as https://192.0.2.1:6443")
public record NodeAgentSpec(
    @Default("Alongside")
        @JsonPropertyDescription(
            "Alongside serves only Services labelled"
                + " service.kubernetes.io/service-proxy-name=portico, and leaves the rest to"
                + " kube-proxy. Replace does all of kube-proxy's job; leaving it must be"
                + " confirmed.")
        Mode mode,
    @Size(max = 512)
        @JsonPropertyDescription(
            "A URL at which nodes reach the API server without a Service proxy. The server's"
                + " certificate must name its host.")
        @Nullable String apiServer,
    @Default("Pools")
        @JsonPropertyDescription(
            "Which of a Service's spec.externalIPs are served: those that an AddressPool allows,"
                + " all of them as by kube-proxy (any tenant can then capture any address), or"
                + " none.")
        ExternalIps externalIPs,
    @Size(max = 16)
        @JsonPropertyDescription(
            "The CIDRs of the cluster's pods, which tell their traffic from outside traffic. The"
                + " default is each Node's spec.podCIDRs, where its pods lie in them.")
        List<String> podCIDRs,
    @Default("false")
        @JsonPropertyDescription("Gives all traffic to cluster IPs the node's address as source.")
        boolean masqueradeAll,
    @Size(max = 16)
        @JsonPropertyDescription(
            "CIDRs of the node addresses that serve node ports, or the word primary alone for the"
                + " Node's own. The default is every address but loopback.")
        List<String> nodePortAddresses,
    @Default("Auto")
        @JsonPropertyDescription("The iptables backend. Auto follows each node's kubelet.")
        Iptables iptables,
    @Default("30")
        @Min(1)
        @Max(3600)
        @JsonPropertyDescription("How often each agent checks all of its rules, and repairs them.")
        Integer resyncSeconds,
    @Default("false")
        @JsonPropertyDescription(
            "Removes the rules that kube-proxy left behind. Set it once kube-proxy is gone from"
                + " every node, and unset it before kube-proxy comes back.")
        boolean removeKubeProxyRules,
    @JsonPropertyDescription("Labels that a node must have. The default is every Linux node.")
        Map<String, String> nodeSelector,
    @JsonPropertyDescription("Taints that the agents tolerate. The default is every taint.")
        List<Toleration> tolerations,
    @JsonPropertyDescription(
            "The container's resources. The default requests 100m of CPU and 256Mi of memory.")
        @Nullable ResourceRequirements resources,
    @Default("system-node-critical") @JsonPropertyDescription("The pods' priority class.")
        String priorityClassName,
    @JsonPropertyDescription("Names of image pull Secrets in the operator's namespace.")
        List<String> imagePullSecrets) {

  public NodeAgentSpec {
    mode = requireNonNullElse(mode, Mode.ALONGSIDE);
    externalIPs = requireNonNullElse(externalIPs, ExternalIps.POOLS);
    podCIDRs = EmptyDefaults.orEmpty(podCIDRs);
    nodePortAddresses = EmptyDefaults.orEmpty(nodePortAddresses);
    iptables = requireNonNullElse(iptables, Iptables.AUTO);
    resyncSeconds = requireNonNullElse(resyncSeconds, 30);
    nodeSelector = EmptyDefaults.orEmpty(nodeSelector);
    tolerations = EmptyDefaults.orEmpty(tolerations);
    priorityClassName = requireNonNullElse(priorityClassName, "system-node-critical");
    imagePullSecrets = EmptyDefaults.orEmpty(imagePullSecrets);
  }

  /** How the agents stand to kube-proxy. */
  public enum Mode {
    @JsonProperty("Alongside")
    ALONGSIDE,
    @JsonProperty("Replace")
    REPLACE
  }

  /** Which external IPs are served. */
  public enum ExternalIps {
    @JsonProperty("Pools")
    POOLS,
    @JsonProperty("All")
    ALL,
    @JsonProperty("None")
    NONE
  }

  /** The kernel interface behind iptables. */
  public enum Iptables {
    @JsonProperty("Auto")
    AUTO,
    @JsonProperty("NFT")
    NFT,
    @JsonProperty("Legacy")
    LEGACY
  }
}
