package dev.portico.operator.ingress.nginx;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.TenantUrl;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.stream.Stream;

/**
 * The objects that an Ingress's annotations name, in either dialect, whether or not it may use
 * them.
 */
public final class AnnotationReferences {
  private static final String NGINX = NginxAnnotations.PREFIX;

  private AnnotationReferences() {}

  public static Stream<ObjectKey> secrets(Ingress ingress) {
    return named(
        ingress,
        OwnAnnotations.CA_SECRET,
        OwnAccess.PASSWORDS,
        OwnAccess.CLIENT_CA,
        NGINX + "auth-secret",
        NGINX + "auth-tls-secret",
        NGINX + "proxy-ssl-secret");
  }

  public static Stream<ObjectKey> configMaps(Ingress ingress) {
    return named(
        ingress,
        NGINX + "custom-headers",
        NGINX + "auth-proxy-set-headers",
        NGINX + "fastcgi-params-configmap");
  }

  /** Those that a class reads for every Ingress. */
  public static Stream<ObjectKey> configMaps(LoadBalancerClassSpec classSpec, ClusterView cluster) {
    return ControllerConfig.of(classSpec, cluster).stream()
        .flatMap(
            config ->
                Stream.concat(
                    config.source().stream(),
                    Stream.of("proxy-set-headers", "add-headers")
                        .flatMap(key -> config.get(key).stream())
                        .map(ObjectKey::parse)));
  }

  public static Stream<ObjectKey> services(Ingress ingress) {
    ObjectKey self = ObjectKey.of(ingress);
    Stream<String> urls =
        Stream.concat(
            values(ingress, OwnAccess.AUTH_URL),
            values(ingress, NGINX + "auth-url", NGINX + "mirror-target")
                .flatMap(text -> NginxVariables.translate(text, ingress).ifValid().stream()));
    return Stream.concat(
        named(ingress, NGINX + "default-backend"),
        urls.flatMap(
            url ->
                TenantUrl.parse(url)
                    .ifValid()
                    .flatMap(parsed -> parsed.service(self.namespace()))
                    .stream()));
  }

  private static Stream<ObjectKey> named(Ingress ingress, String... keys) {
    return values(ingress, keys)
        .flatMap(text -> NginxSource.keyIn(ObjectKey.of(ingress), text).ifValid().stream());
  }

  private static Stream<String> values(Ingress ingress, String... keys) {
    return Stream.of(keys)
        .flatMap(key -> Stream.ofNullable(ingress.getMetadata().getAnnotations().get(key)));
  }
}
