package dev.portico.operator.ingress.nginx.config;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.IngressNginxSettings;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The settings of ingress-nginx's own ConfigMap that apply to each Ingress.
 *
 * @param source empty where the class names none
 */
public record ControllerConfig(
    IngressNginxSettings settings, Optional<ObjectKey> source, Map<String, String> data) {
  /** From a key to the annotation that it is the default of. */
  public static final Map<String, String> ANNOTATION_DEFAULTS = annotationDefaults();

  /** The other keys that are honoured. */
  public static final Set<String> OTHER_KEYS =
      Set.of(
          "hsts",
          "hsts-max-age",
          "hsts-include-subdomains",
          "hsts-preload",
          "http-redirect-code",
          "limit-req-status-code",
          "limit-conn-status-code",
          "block-cidrs",
          "block-user-agents",
          "block-referers",
          "proxy-set-headers",
          "add-headers",
          "hide-headers",
          "server-snippet",
          "location-snippet",
          "no-auth-locations",
          "no-tls-redirect-locations",
          "allow-cross-namespace-resources",
          "enable-underscores-in-headers");

  /** Empty for a class without ingressNginx. A ConfigMap that is missing counts as empty. */
  public static Optional<ControllerConfig> of(
      LoadBalancerClassSpec classSpec, ClusterView cluster) {
    Optional<ObjectKey> source = sourceOf(classSpec);
    return Optional.ofNullable(classSpec.ingressNginx())
        .map(
            settings ->
                new ControllerConfig(
                    settings,
                    source,
                    source.flatMap(cluster::configMap).map(ConfigMap::getData).orElse(Map.of())));
  }

  public static Optional<ObjectKey> sourceOf(LoadBalancerClassSpec classSpec) {
    return Optional.ofNullable(classSpec.ingressNginx())
        .map(IngressNginxSettings::configMap)
        .map(IngressNginxSettings.ConfigMapName::key);
  }

  public static boolean honours(String key) {
    return ANNOTATION_DEFAULTS.containsKey(key) || OTHER_KEYS.contains(key);
  }

  /** A blank value counts as none. */
  public Optional<String> get(String key) {
    return Optional.ofNullable(data.get(key)).map(String::strip).filter(value -> !value.isEmpty());
  }

  public boolean isOn(String key, boolean byDefault) {
    return get(key)
        .map(
            value ->
                value.matches(
                    byDefault ? "(?!(?:false|False|FALSE|[fF0])$).*" : "true|True|TRUE|[tT1]"))
        .orElse(byDefault);
  }

  public boolean allowsOtherNamespaces() {
    return requireNonNullElse(
        settings.allowCrossNamespaceResources(), isOn("allow-cross-namespace-resources", false));
  }

  /** For a key that it has. */
  public ObjectField field(String key) {
    return new ObjectField("ConfigMap", source.orElseThrow(), "data[" + key + "]");
  }

  private static Map<String, String> annotationDefaults() {
    Map<String, String> defaults = new TreeMap<>();
    Stream.of(
            "proxy-body-size",
            "proxy-read-timeout",
            "ssl-redirect",
            "force-ssl-redirect",
            "preserve-trailing-slash",
            "whitelist-source-range",
            "denylist-source-range",
            "custom-http-errors",
            "service-upstream",
            "upstream-hash-by",
            "enable-modsecurity",
            "enable-owasp-modsecurity-crs")
        .forEach(key -> defaults.put(key, key.replace("modsecurity-crs", "core-rules")));
    Stream.of(
            "url",
            "method",
            "signin",
            "signin-redirect-param",
            "response-headers",
            "request-redirect",
            "snippet",
            "always-set-cookie")
        .forEach(key -> defaults.put("global-auth-" + key, "auth-" + key));
    return Collections.unmodifiableMap(defaults);
  }
}
