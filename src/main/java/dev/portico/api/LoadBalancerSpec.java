package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription(
    "The front end's settings. Routes name their load balancer, not the other way round.")
@ValidationRule(
    value = "has(self.haproxy) != has(self.gcp)",
    message = "exactly one provider is required")
@ValidationRule(
    value = "has(self.gcp) == has(oldSelf.gcp)",
    message = "the provider cannot change; make another class and move the Ingresses to it")
public record LoadBalancerSpec(
    @Required @JsonPropertyDescription("The LoadBalancerClass that the settings came from.")
        String loadBalancerClass,
    @JsonPropertyDescription(
            "The group that shares it, as namespace/name unless the class lists it.")
        @Nullable String group,
    @JsonPropertyDescription("The one RouteTable that it serves, as namespace/name.")
        @Nullable String dedicatedTo,
    @JsonPropertyDescription("Whether several namespaces may serve paths of one host.")
        boolean shareHosts,
    @JsonPropertyDescription("Whether ExternalName backends are served.") boolean allowExternalName,
    @JsonPropertyDescription("Gets the requests that nothing else matches.")
        @Nullable DefaultBackend defaultBackend,
    @JsonPropertyDescription("The settings of the haproxy provider.")
        @Nullable HaproxySettings haproxy,
    @JsonPropertyDescription("The settings of the gcp provider.") @Nullable GcpSettings gcp,
    @JsonPropertyDescription(
            "The class's pinned domains, which no other namespace's wildcard or catch-all serves.")
        List<LoadBalancerClassSpec.DomainPin> domains,
    @Size(max = 64)
        @JsonPropertyDescription(
            "Ports besides those of the listeners http and https. Only haproxy has any.")
        List<Listener> listeners,
    @JsonPropertyDescription(
            "Present if backends get ingress-nginx's request headers, and tenants' URLs may name"
                + " any host.")
        @Nullable IngressNginx ingressNginx) {

  public boolean allowsAnyUrl() {
    return allowExternalName || ingressNginx != null;
  }

  public LoadBalancerSpec {
    domains = EmptyDefaults.orEmpty(domains);
    listeners = EmptyDefaults.orEmpty(listeners);
  }

  @ApiType
  public record DefaultBackend(
      @Required @JsonPropertyDescription("The Service's namespace.") String namespace,
      @JsonPropertyDescription("Absent while the Service or its port is; requests then get 503.")
          @Nullable ServiceBackend backend,
      @JsonPropertyDescription("How that port is served. Always present on gcp, with the backend.")
          @Nullable BackendSettings settings) {}

  @ApiType
  public record IngressNginx(
      @JsonPropertyDescription("Passes on request headers with an underscore in their names.")
          boolean underscoresInHeaders,
      @JsonPropertyDescription(
              "Looks at each TLS connection's server name before a stream needs that.")
          boolean sslPassthrough) {}
}
