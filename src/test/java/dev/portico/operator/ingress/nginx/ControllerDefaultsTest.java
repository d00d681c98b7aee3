package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.HOST;
import static dev.portico.operator.ingress.nginx.NginxCluster.PLAIN;
import static dev.portico.operator.ingress.nginx.NginxCluster.SERVED;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.configMap;
import static dev.portico.operator.ingress.nginx.NginxCluster.filters;
import static dev.portico.operator.ingress.nginx.NginxCluster.sibling;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.net.Cidr;
import dev.portico.problem.Problem;
import dev.portico.routing.Filter;
import dev.portico.routing.SideRequest;
import dev.portico.testing.OfflineCluster;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The old controller's ConfigMap, as each Ingress gets it. */
class ControllerDefaultsTest {

  private static OfflineCluster with(Map<String, String> data) {
    return NginxCluster.of(
            PLAIN + ", ingressNginx: {configMap: {namespace: nginx, name: controller}}")
        .put(configMap("nginx", "controller", data));
  }

  @Test
  void aKeyIsTheDefaultOfItsAnnotation() {
    OfflineCluster cluster =
        with(Map.of(
                "proxy-body-size", "8m", "whitelist-source-range", "192.0.2.0/24", "hsts", "false"))
            .put(sibling())
            .put(web("proxy-body-size=0 & allowlist-source-range=198.51.100.0/24"));

    assertThat(filters(cluster, "/other").all())
        .containsExactlyInAnyOrder(
            new Filter.BodyLimit(8 << 20),
            new Filter.SourceRanges(Cidr.parseAll(List.of("192.0.2.0/24"))));
    assertThat(filters(cluster, "/app").all())
        .containsExactly(new Filter.SourceRanges(Cidr.parseAll(List.of("198.51.100.0/24"))));
  }

  @ParameterizedTest
  @CsvSource({
    "'', login.test/global",
    "auth-url=http://next/own, next/own",
    "enable-global-auth=false,"
  })
  void globalAuthAppliesUnlessTheIngressSaysOtherwise(String annotations, String asked) {
    OfflineCluster cluster =
        with(Map.of("global-auth-url", "https://login.test/global")).put(web(annotations));

    assertThat(filters(cluster, "/app").sideRequests().map(SideRequest::toString))
        .isEqualTo(Stream.ofNullable(asked).toList());
    assertThat(cluster.problems(WEB)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "whitelist-source-range, nonsense",
    "block-cidrs, nonsense",
    "global-auth-url, nonsense",
    "enable-modsecurity, true",
    "location-snippet, lua on;"
  })
  void aProtectionThatCannotBeEnforcedClosesEveryRoute(String key, String value) {
    OfflineCluster cluster = with(Map.of(key, value)).put(web(""));

    assertThat(cluster.answer(HOST, "/app")).isEqualTo("503");
    assertThat(cluster.problems(WEB))
        .singleElement()
        .asString()
        .contains("ConfigMap nginx/controller");
  }

  @Test
  void whileItIsMissingTheRoutesStayAsTheyWereAndNoNewOneIsServed() {
    OfflineCluster cluster = with(Map.of("whitelist-source-range", "192.0.2.0/24")).put(web(""));

    cluster
        .remove(ConfigMap.class, "nginx/controller")
        .put(web("").route(HOST, "/new", "web"))
        .put(sibling());

    assertThat(filters(cluster, "/app").sourceRanges()).hasSize(1);
    assertThat(List.of(cluster.answer(HOST, "/app"), cluster.answer(HOST, "/new")))
        .containsExactly(SERVED, "404");
    assertThat(cluster.problems(WEB)).anyMatch(Problem::freezes);

    cluster.put(configMap("nginx", "controller", Map.of()));
    assertThat(filters(cluster, "/new").sourceRanges()).isEmpty();
    assertThat(cluster.answer(HOST, "/other")).isEqualTo("shop/next:http");
  }
}
