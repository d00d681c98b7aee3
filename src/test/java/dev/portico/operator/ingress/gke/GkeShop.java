package dev.portico.operator.ingress.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.BackendSettings;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.BackendConfig;
import dev.portico.problem.Problem;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.NegController;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** One Ingress with one Service, shop/web, whose port 80 (http) leads to 8080. */
final class GkeShop {
  static final String HAPROXY = "haproxy: {}";
  static final String GLOBAL = gcp("");
  static final String REGIONAL = gcp(", scheme: RegionalInternal");
  static final String NODES = gcp(", backends: InstanceGroups");
  static final String BACKEND_CONFIG = "cloud.google.com/backend-config";
  static final String NEG = "cloud.google.com/neg";
  static final String NEG_STATUS = "cloud.google.com/neg-status";

  final OfflineCluster cluster = new OfflineCluster();
  final Service service =
      Manifests.parse(
          Service.class,
          """
          metadata:
            namespace: shop
            name: web
            annotations:
              cloud.google.com/neg: '{"exposed_ports": {"80": {}}}'
          spec:
            selector: {app: web}
            ports: [{name: http, port: 80, targetPort: 8080}]
          """);
  final TestIngress ingress =
      TestIngress.named("shop", "shop").ofClass("portico").route("shop.test", "/", "web");

  GkeShop(String provider) {
    new NegController(new FakeCloud())
        .sync(service)
        .orElseThrow()
        .records()
        .forEach(cluster::store);
    cluster.put(Manifests.loadBalancerClass("portico", provider)).put(service).put(ingress);
  }

  private static String gcp(String more) {
    return "gcp: {project: demo-project, cluster: demo" + more + "}";
  }

  /** The spec is YAML in flow style, without the braces. */
  GkeShop configured(String spec) {
    cluster.put(
        Manifests.parse(
            BackendConfig.class, "metadata: {namespace: shop, name: config}\nspec: {%s}", spec));
    return serviceAnnotated(BACKEND_CONFIG, "{\"default\": \"config\"}");
  }

  GkeShop serviceAnnotated(String key, String value) {
    service.getMetadata().getAnnotations().put(key, value);
    cluster.put(service);
    return this;
  }

  GkeShop servicePort(Consumer<ServicePort> edit) {
    edit.accept(service.getSpec().getPorts().get(0));
    cluster.put(service);
    return this;
  }

  GkeShop annotated(String key, String value) {
    cluster.put(ingress.annotated(key, value));
    return this;
  }

  /** The container is YAML in flow style, without the braces and the name. */
  GkeShop pod(String name, String container) {
    cluster.put(
        Manifests.parse(
            Pod.class,
            "metadata: {namespace: shop, name: %s, labels: {app: web}}\n"
                + "spec: {containers: [{name: app, %s}]}",
            name,
            container));
    return this;
  }

  RouteTableSpec table() {
    return cluster.table("shop/shop").getSpec();
  }

  BackendSettings settings() {
    assertThat(table().backends()).as("%s", messages()).hasSize(1);
    return table().backends().get(0);
  }

  String answer() {
    return cluster.answer("shop.test", "/");
  }

  List<String> reasons() {
    return cluster.reasons("shop/shop");
  }

  String messages() {
    return cluster.problems("shop/shop").stream()
        .map(Problem::message)
        .collect(Collectors.joining("\n"));
  }
}
