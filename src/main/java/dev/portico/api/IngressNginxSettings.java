package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import org.jspecify.annotations.Nullable;

/** How far a class behaves as ingress-nginx did, beyond the annotations. */
@ApiType
public record IngressNginxSettings(
    @JsonPropertyDescription(
            "The old controller's ConfigMap, for its defaults. While it is missing, changes to the"
                + " class's Ingresses wait.")
        @Nullable ConfigMapName configMap,
    @JsonPropertyDescription(
            "Lets annotations name Secrets and ConfigMaps of other namespaces. Absent: as the"
                + " ConfigMap's allow-cross-namespace-resources says, or false.")
        @Nullable Boolean allowCrossNamespaceResources,
    @Default("true")
        @JsonPropertyDescription(
            "Looks at each TLS connection's server name first, as ssl-passthrough needs. With"
                + " false, HTTPS is faster and that annotation is ignored.")
        Boolean sslPassthrough) {

  public IngressNginxSettings {
    sslPassthrough = requireNonNullElse(sslPassthrough, true);
  }

  @ApiType
  public record ConfigMapName(
      @Required @JsonPropertyDescription("The ConfigMap's namespace.") String namespace,
      @Required @JsonPropertyDescription("The ConfigMap's name.") String name) {
    public ObjectKey key() {
      return new ObjectKey(namespace, name);
    }
  }
}
