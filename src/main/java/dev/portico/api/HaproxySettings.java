package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Affinity;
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
@ValidationRule(
    value = "!self.proxyProtocol || (has(self.trustedProxies) && size(self.trustedProxies) > 0)",
    message = "proxyProtocol needs trustedProxies, or any client could forge its address")
public record HaproxySettings(
    @Default("2")
        @Min(1)
        @JsonPropertyDescription("The number of HAProxy pods for each load balancer.")
        Integer replicas,
    @JsonPropertyDescription(
            "The container's resources. The default requests 100m of CPU and 256Mi of memory.")
        @Nullable ResourceRequirements resources,
    @Default("{}") @JsonPropertyDescription("Where the pods run.") Placement placement,
    @JsonPropertyDescription("Names of image pull Secrets in the operator's namespace.")
        List<String> imagePullSecrets,
    @Default("{}") @JsonPropertyDescription("How clients reach the pods.") Exposure exposure,
    @Size(max = 16)
        @JsonPropertyDescription(
            "IP addresses or host names to publish on Ingresses, in place of those that the"
                + " exposure gives.")
        List<String> publishedAddresses,
    @Default("false")
        @JsonPropertyDescription("Expects the PROXY protocol on connections from trustedProxies.")
        boolean proxyProtocol,
    @Size(max = 256)
        @JsonPropertyDescription("The addresses or CIDRs whose X-Forwarded-* headers are believed.")
        List<String> trustedProxies,
    @JsonPropertyDescription(
            "The TLS Secret for hosts without a certificate. Without it they get a self-signed"
                + " one.")
        @Nullable SecretName defaultCertificate,
    @Default("TLSv1.2") @JsonPropertyDescription("The oldest TLS version that clients may use.")
        TlsVersion minTlsVersion,
    @Default("true")
        @JsonPropertyDescription("Writes one line for each request to the pods' output.")
        Boolean accessLog) {

  public HaproxySettings {
    replicas = requireNonNullElse(replicas, 2);
    placement = requireNonNullElse(placement, new Placement(Map.of(), List.of(), null, null));
    imagePullSecrets = EmptyDefaults.orEmpty(imagePullSecrets);
    exposure = requireNonNullElse(exposure, Exposure.DEFAULT);
    publishedAddresses = EmptyDefaults.orEmpty(publishedAddresses);
    trustedProxies = EmptyDefaults.orEmpty(trustedProxies);
    minTlsVersion = requireNonNullElse(minTlsVersion, TlsVersion.TLS_1_2);
    accessLog = requireNonNullElse(accessLog, true);
  }

  /** The versions that are still considered safe. */
  public enum TlsVersion {
    @JsonProperty("TLSv1.2")
    TLS_1_2,
    @JsonProperty("TLSv1.3")
    TLS_1_3
  }

  @ApiType
  public record SecretName(
      @Required @JsonPropertyDescription("The Secret's namespace.") String namespace,
      @Required @JsonPropertyDescription("The Secret's name.") String name) {
    public ObjectKey key() {
      return new ObjectKey(namespace, name);
    }
  }

  @ApiType
  public record Placement(
      @JsonPropertyDescription("Labels that a node must have.") Map<String, String> nodeSelector,
      @JsonPropertyDescription("Taints that the pods tolerate.") List<Toleration> tolerations,
      @JsonPropertyDescription("The pods' affinity. They spread over nodes and zones without it.")
          @Nullable Affinity affinity,
      @JsonPropertyDescription("The pods' priority class.") @Nullable String priorityClassName) {
    public Placement {
      nodeSelector = EmptyDefaults.orEmpty(nodeSelector);
      tolerations = EmptyDefaults.orEmpty(tolerations);
    }
  }
}
