package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@ApiType
@ValidationRule(
    value =
        "(has(self.httpPort) ? self.httpPort : 80) != (has(self.httpsPort) ? self.httpsPort : 443)",
    message = "httpPort and httpsPort must differ")
@ValidationRule(
    value = "self.type == 'LoadBalancer' || !has(self.loadBalancerClass)",
    message = "loadBalancerClass needs type LoadBalancer")
@ValidationRule(
    value = "self.type != 'HostPort' || !has(self.externalTrafficPolicy)",
    message = "externalTrafficPolicy needs type LoadBalancer or NodePort")
public record Exposure(
    @Default("LoadBalancer")
        @JsonPropertyDescription(
            "A Service of type LoadBalancer or NodePort, or ports on the pods' nodes.")
        Type type,
    @Min(1)
        @Max(65535)
        @JsonPropertyDescription(
            "The port that HTTP clients use. The default is 80; for NodePort, one that the cluster"
                + " picks.")
        @Nullable Integer httpPort,
    @Min(1)
        @Max(65535)
        @JsonPropertyDescription(
            "The port that HTTPS clients use. The default is 443; for NodePort, one that the"
                + " cluster picks.")
        @Nullable Integer httpsPort,
    @JsonPropertyDescription("Annotations for the Service.") Map<String, String> serviceAnnotations,
    @JsonPropertyDescription(
            "The Service's loadBalancerClass. Kubernetes refuses to change it later.")
        @Nullable String loadBalancerClass,
    @JsonPropertyDescription(
            "Local, the default, keeps the client's address, which source ranges need. Cluster lets"
                + " every node accept traffic.")
        @Nullable TrafficPolicy externalTrafficPolicy,
    @JsonPropertyDescription(
            "The IP families to publish, as for a Service. The default is PreferDualStack, but a"
                + " Service that exists already keeps its families.")
        @Nullable IpFamilyPolicy ipFamilyPolicy,
    @Min(5)
        @Max(3600)
        @JsonPropertyDescription(
            "How long a stopping pod still accepts connections, while the health checks in front of"
                + " it notice. The default is 45; for HostPort, 5.")
        @Nullable Integer shutdownDelaySeconds,
    @Min(1)
        @Max(3600)
        @JsonPropertyDescription(
            "How long a stopping pod then waits for open requests. The default is 300; for"
                + " HostPort, 60.")
        @Nullable Integer drainTimeoutSeconds) {

  static final Exposure DEFAULT =
      new Exposure(Type.LOAD_BALANCER, null, null, Map.of(), null, null, null, null, null);

  public Exposure {
    type = requireNonNullElse(type, Type.LOAD_BALANCER);
    serviceAnnotations = EmptyDefaults.orEmpty(serviceAnnotations);
  }

  /** The way in. */
  public enum Type {
    @JsonProperty("LoadBalancer")
    LOAD_BALANCER,
    @JsonProperty("NodePort")
    NODE_PORT,
    @JsonProperty("HostPort")
    HOST_PORT
  }

  /** A Service's ipFamilyPolicy. */
  public enum IpFamilyPolicy {
    @JsonProperty("SingleStack")
    SINGLE_STACK,
    @JsonProperty("PreferDualStack")
    PREFER_DUAL_STACK,
    @JsonProperty("RequireDualStack")
    REQUIRE_DUAL_STACK
  }

  /** A Service's externalTrafficPolicy. */
  public enum TrafficPolicy {
    @JsonProperty("Local")
    LOCAL,
    @JsonProperty("Cluster")
    CLUSTER
  }
}
