package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.RouteFilter.Hsts;
import dev.portico.problem.ApiType;
import dev.portico.problem.ObjectKey;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.util.List;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription("The provider, and the rules for the tenants that use it.")
@ValidationRule(
    value = "has(self.haproxy) != has(self.gcp)",
    message = "name exactly one of haproxy and gcp; the least is haproxy: {}")
@ValidationRule(
    value = "has(self.gcp) == has(oldSelf.gcp)",
    message = "the provider cannot change; make another class and move the Ingresses to it")
@ValidationRule(
    value = "!has(self.ingressNginx) || has(self.haproxy)",
    message = "ingressNginx needs the haproxy provider")
@ValidationRule(
    value =
        "!has(self.foreignIngressClasses) || size(self.foreignIngressClasses) == 0 ||"
            + " has(self.haproxy)",
    message = "foreignIngressClasses needs the haproxy provider")
public record LoadBalancerClassSpec(
    @JsonPropertyDescription("Serve with HAProxy pods in the operator's namespace.")
        @Nullable HaproxySettings haproxy,
    @JsonPropertyDescription("Serve with Google Cloud load balancers, through Config Connector.")
        @Nullable GcpSettings gcp,
    @JsonPropertyDescription(
            "Class: one load balancer for all Ingresses, the default for haproxy. PerIngress: one"
                + " for each Ingress or group, the default for gcp.")
        @Nullable Sharing sharing,
    @JsonPropertyDescription("The namespaces whose Ingresses may use the class. Empty allows all.")
        List<String> allowedNamespaces,
    @Default("false") @JsonPropertyDescription("Lets several namespaces serve paths of one host.")
        boolean shareHosts,
    @JsonPropertyDescription(
            "Domains that only some namespaces may serve. The longest match decides.")
        List<DomainPin> domains,
    @JsonPropertyDescription(
            "The namespaces that may serve rules without a host. Empty allows all.")
        List<String> catchAllNamespaces,
    @JsonPropertyDescription(
            "Groups that span namespaces. Any other group is private to its namespace.")
        List<GroupPin> groups,
    @JsonPropertyDescription(
            "How ImplementationSpecific paths match. Prefix is the default for haproxy; Literal"
                + " matches exactly, as GKE does, and is the default for gcp.")
        @Nullable PathStyle implementationSpecificPaths,
    @JsonPropertyDescription(
            "Gets the requests that nothing else matches. Without it they get 404.")
        @Nullable ServicePortReference defaultBackend,
    @Default("false")
        @JsonPropertyDescription(
            "Allows ExternalName Services as backends, which lets tenants aim the load balancer at"
                + " any host that it can reach.")
        boolean allowExternalName,
    @JsonPropertyDescription(
            "Keys of access-control annotations that Portico cannot enforce, whose routes are"
                + " served all the same.")
        List<String> waivedProtections,
    @JsonPropertyDescription(
            "Settings for the Ingresses that have no annotation of their own for them.")
        @Nullable Defaults defaults,
    @JsonPropertyDescription(
            "Even as {}, gives the class ingress-nginx's defaults and path matching, and reads the"
                + " common snippets. Its annotations are honoured in every class.")
        @Nullable IngressNginxSettings ingressNginx,
    @JsonPropertyDescription(
            "Names of other controllers' IngressClasses. Their Ingresses are served on this class's"
                + " address too, and nothing is written to them.")
        List<String> foreignIngressClasses) {

  public LoadBalancerClassSpec {
    foreignIngressClasses = EmptyDefaults.orEmpty(foreignIngressClasses);
    allowedNamespaces = EmptyDefaults.orEmpty(allowedNamespaces);
    domains = EmptyDefaults.orEmpty(domains);
    catchAllNamespaces = EmptyDefaults.orEmpty(catchAllNamespaces);
    groups = EmptyDefaults.orEmpty(groups);
    waivedProtections = EmptyDefaults.orEmpty(waivedProtections);
  }

  @ApiType
  public record Defaults(
      @JsonPropertyDescription(
              "Which Ingresses redirect plain HTTP to HTTPS. WithTLS: those that have spec.tls or a"
                  + " cloud certificate. Absent: Never.")
          @Nullable HttpsRedirect httpsRedirect,
      @JsonPropertyDescription("Strict-Transport-Security for responses over HTTPS. Absent: none.")
          @Nullable Hsts hsts) {}

  /** Which Ingresses are redirected unless they say otherwise. */
  public enum HttpsRedirect {
    @JsonProperty("Never")
    NEVER,
    @JsonProperty("WithTLS")
    WITH_TLS,
    @JsonProperty("Always")
    ALWAYS
  }

  /** How many Ingresses a load balancer serves. */
  public enum Sharing {
    @JsonProperty("Class")
    CLASS,
    @JsonProperty("PerIngress")
    PER_INGRESS
  }

  /** The meaning of an ImplementationSpecific path. */
  public enum PathStyle {
    @JsonProperty("Prefix")
    PREFIX,
    @JsonProperty("Literal")
    LITERAL
  }

  @ApiType
  public record DomainPin(
      @Required
          @Size(max = 253)
          @Pattern("^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")
          @JsonPropertyDescription("A domain. It includes all of its subdomains.")
          String domain,
      @JsonPropertyDescription("The namespaces that may serve it. Empty allows none.")
          List<String> namespaces) {
    public DomainPin {
      namespaces = EmptyDefaults.orEmpty(namespaces);
    }
  }

  @ApiType
  public record GroupPin(
      @Required
          @Pattern("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")
          @JsonPropertyDescription("The value of the annotation portico.dev/group.")
          String name,
      @JsonPropertyDescription("The namespaces that may join. Empty allows none.")
          List<String> namespaces) {
    public GroupPin {
      namespaces = EmptyDefaults.orEmpty(namespaces);
    }
  }

  @ApiType
  public record ServicePortReference(
      @Required @JsonPropertyDescription("The Service's namespace.") String namespace,
      @Required @JsonPropertyDescription("The Service's name.") String name,
      @Required @JsonPropertyDescription("The name or number of one of its ports.")
          IntOrString port) {
    public ObjectKey service() {
      return new ObjectKey(namespace, name);
    }
  }

  public Sharing sharingOrDefault() {
    return requireNonNullElse(sharing, gcp == null ? Sharing.CLASS : Sharing.PER_INGRESS);
  }

  public PathStyle pathStyleOrDefault() {
    return requireNonNullElse(
        implementationSpecificPaths, gcp == null ? PathStyle.PREFIX : PathStyle.LITERAL);
  }

  public Defaults defaultsOrNone() {
    return requireNonNullElse(defaults, new Defaults(null, null));
  }
}
