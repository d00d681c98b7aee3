package dev.portico.operator.ingress.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HealthCheck;
import dev.portico.api.HealthCheck.Request;
import dev.portico.api.HealthCheck.Source;
import dev.portico.api.HealthCheck.Type;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealthCheckTest {
  private final GkeShop shop = new GkeShop(GkeShop.GLOBAL);

  @Test
  void withoutPodsTheDefaultsApply() {
    assertThat(check())
        .isEqualTo(
            new HealthCheck(
                Source.DEFAULT,
                new Request(Type.HTTP, null, "/", null, null),
                15,
                15,
                1,
                2,
                null,
                null));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          http  | httpGet: {port: 8080, path: ready}                                 | HTTP  | /ready |        |
          http  | httpGet: {port: web, httpHeaders: [{name: Host, value: a.test}]}   | HTTP  | /      | a.test |
          https | httpGet: {port: 8080, scheme: HTTPS}                               | HTTPS | /      |        |
          h2    | httpGet: {port: 8080, scheme: HTTPS}                               | HTTP2 | /      |        |
          https | tcpSocket: {port: 8080}                                            | TCP   |        |        |
          grpc  | grpc: {port: 8080, service: shop.Cart}                             | GRPC  |        |        | shop.Cart
          """)
  void followsTheReadinessProbe(
      String protocol, String probe, Type type, String path, String host, String grpc) {
    shop.servicePort(port -> port.setAppProtocol(protocol))
        .pod(
            "a",
            "ports: [{name: web, containerPort: 8080}], readinessProbe: {periodSeconds: 3,"
                + " timeoutSeconds: 5, "
                + probe
                + "}");

    assertThat(check())
        .extracting(
            HealthCheck::source,
            HealthCheck::request,
            HealthCheck::intervalSeconds,
            HealthCheck::timeoutSeconds)
        .containsExactly(Source.READINESS_PROBE, new Request(type, null, path, host, grpc), 3, 3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          image: app                                                                  | has no readiness probe
          readinessProbe: {exec: {command: [ls]}}                                     | runs a command
          readinessProbe: {httpGet: {port: 9090}}                                     | asks port 9090, while requests go to 8080
          readinessProbe: {httpGet: {port: 8080, host: a.test}}                       | asks another host
          readinessProbe: {httpGet: {port: 8080, scheme: HTTPS}}                      | speaks HTTPS
          readinessProbe: {httpGet: {port: 8080, httpHeaders: [{name: A, value: b}]}} | a header other than Host
          """)
  void saysWhyAProbeWasPassedOver(String container, String why) {
    shop.pod("a", container);

    assertThat(check().source()).isEqualTo(Source.DEFAULT);
    assertThat(check().passedOver()).contains(why);
  }

  @Test
  void changesOnceInARolloutAndNotAtZeroPods() {
    shop.pod("old-1", probing("/old")).pod("new-1", probing("/new")).pod("old-2", probing("/old"));
    shop.cluster.remove(Pod.class, "shop/old-1");
    assertThat(check().request().path()).isEqualTo("/old");

    shop.cluster.remove(Pod.class, "shop/old-2");
    HealthCheck rolledOut = check();
    assertThat(rolledOut.request().path()).isEqualTo("/new");

    shop.cluster.remove(Pod.class, "shop/new-1");
    assertThat(check()).isEqualTo(rolledOut);
  }

  @Test
  void aBackendConfigOverridesFieldByFieldAndCanBeUndoneAtZeroPods() {
    shop.pod("a", probing("/ready")).configured("healthCheck: {port: 9090, unhealthyThreshold: 4}");
    assertThat(check())
        .extracting(
            HealthCheck::source,
            HealthCheck::request,
            HealthCheck::intervalSeconds,
            HealthCheck::unhealthyThreshold)
        .containsExactly(
            Source.BACKEND_CONFIG, new Request(Type.HTTP, 9090, "/ready", null, null), 10, 4);

    shop.cluster.remove(Pod.class, "shop/a");
    shop.configured("");
    assertThat(check().request()).isEqualTo(new Request(Type.HTTP, null, "/ready", null, null));
  }

  @Test
  void aNamedTargetPortHasTheNumbersOfAllPodsAndKeepsTheLast() {
    shop.servicePort(port -> port.setTargetPort(new IntOrString("web")))
        .pod("a", "ports: [{name: web, containerPort: 81}]")
        .pod("b", "ports: [{name: web, containerPort: 82}]");
    assertThat(shop.settings().cloud().targetPorts()).containsExactly(81, 82);

    shop.cluster.remove(Pod.class, "shop/a").remove(Pod.class, "shop/b");
    assertThat(shop.settings().cloud().targetPorts()).containsExactly(82);
  }

  @Test
  void nodesAreCheckedMoreSlowly() {
    GkeShop nodes =
        new GkeShop(GkeShop.NODES)
            .servicePort(port -> port.setNodePort(30080))
            .pod("a", probing("/ready"));

    assertThat(nodes.settings().healthCheck())
        .extracting(HealthCheck::intervalSeconds, HealthCheck::unhealthyThreshold)
        .containsExactly(70, 10);
  }

  @Test
  void haproxyChecksOnlyWhenAsked() {
    GkeShop haproxy =
        new GkeShop(GkeShop.HAPROXY).pod("a", probing("/ready")).configured("timeoutSec: 5");
    assertThat(haproxy.settings().healthCheck()).isNull();

    assertThat(
            haproxy
                .configured("healthCheck: {requestPath: /up}")
                .settings()
                .healthCheck()
                .request()
                .path())
        .isEqualTo("/up");
  }

  private HealthCheck check() {
    return shop.settings().healthCheck();
  }

  private static String probing(String path) {
    return "readinessProbe: {httpGet: {port: 8080, path: " + path + "}}";
  }
}
