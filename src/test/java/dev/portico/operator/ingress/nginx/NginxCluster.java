package dev.portico.operator.ingress.nginx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.problem.ObjectKey;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.RouteFilters;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A cluster with the Services web and next and the Secrets users and ca, in namespaces shop and
 * team.
 */
final class NginxCluster {

  static final String HOST = "shop.test";
  static final String WEB = "shop/web";
  static final String SERVED = "shop/web:http";
  static final String PLAIN = "haproxy: {}";
  static final String NGINX = "haproxy: {}, ingressNginx: {}";
  static final String GCP = "gcp: {project: example, cluster: example, nodeTags: [node]}";

  static final TestCertificates.Issued ISSUED = TestCertificates.ec(HOST);

  private NginxCluster() {}

  static OfflineCluster of(String classSpec) {
    OfflineCluster cluster = new OfflineCluster();
    for (String namespace : List.of("shop", "team")) {
      for (String name : List.of("web", "next")) {
        Service service = Manifests.service(namespace, name);
        service.getSpec().setClusterIP("192.0.2.1");
        service.getSpec().setSelector(Map.of("app", name));
        cluster.store(service);
      }
      cluster.store(secret(new ObjectKey(namespace, "users"), ISSUED));
      cluster.store(secret(new ObjectKey(namespace, "ca"), ISSUED));
    }
    cluster.store(configMap("shop", "headers", Map.of("X-Team", "shop")));
    return cluster.put(Manifests.loadBalancerClass("portico", classSpec));
  }

  /** Good for any purpose: a key pair, an authority and a password. */
  static Secret secret(ObjectKey key, TestCertificates.Issued issued) {
    Secret secret = issued.secret(key.namespace(), key.name());
    secret.setData(new HashMap<>(secret.getData()));
    secret.getData().put("ca.crt", secret.getData().get("tls.crt"));
    secret.getData().put("auth", base64("ann:{PLAIN}open"));
    return secret;
  }

  static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  static ConfigMap configMap(String namespace, String name, Map<String, String> data) {
    return new ConfigMapBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName(name)
        .endMetadata()
        .withData(data)
        .build();
  }

  /** The Ingress shop/web, with /app for the Service of that name. */
  static TestIngress web(String annotations) {
    return annotated(TestIngress.named("shop", "web").route(HOST, "/app", "web"), annotations);
  }

  /** The Ingress shop/next, with the rest of the host. */
  static TestIngress sibling() {
    return TestIngress.named("shop", "next").route(HOST, "/", "next");
  }

  /** Each is key=value, with " & " between them. A key without a prefix is ingress-nginx's. */
  static TestIngress annotated(TestIngress ingress, String annotations) {
    Stream.of(annotations.split(" & "))
        .filter(each -> !each.isEmpty())
        .map(each -> each.split("=", 2))
        .forEach(
            pair ->
                ingress.annotated(
                    pair[0].contains("/") ? pair[0] : NginxAnnotations.PREFIX + pair[0], pair[1]));
    return ingress;
  }

  static RouteFilters filters(OfflineCluster cluster, String path) {
    return cluster.router().route(HttpRequest.get(HOST, path)).orElseThrow().filters();
  }

  /** Which of /app and /other answer 503: "nothing", "path" or "host". */
  static String closed(OfflineCluster cluster) {
    List<Boolean> closed =
        Stream.of("/app", "/other")
            .map(
                path ->
                    cluster
                        .router()
                        .route(HttpRequest.get(HOST, path))
                        .orElseThrow()
                        .closedBy()
                        .isPresent())
            .toList();
    return closed.get(0)
        ? (closed.get(1) ? "host" : "path")
        : (closed.get(1) ? "only the sibling" : "nothing");
  }
}
