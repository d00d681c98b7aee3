package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.GCP;
import static dev.portico.operator.ingress.nginx.NginxCluster.HOST;
import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static dev.portico.operator.ingress.nginx.NginxCluster.SERVED;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.annotated;
import static dev.portico.operator.ingress.nginx.NginxCluster.filters;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.Problem;
import dev.portico.routing.Filter;
import dev.portico.routing.RouteTarget;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CanariesTest {

  private static TestIngress canary(String namespace, String name) {
    return annotated(TestIngress.named(namespace, name), "canary=true & canary-weight=10")
        .route(HOST, "/app", "next");
  }

  private static Optional<String> canaryOf(OfflineCluster cluster) {
    return filters(cluster, "/app")
        .find(Filter.Canary.class)
        .flatMap(Filter.Canary::target)
        .map(RouteTarget::label);
  }

  @ParameterizedTest
  @CsvSource({
    "true, shop, false, shop/next",
    "false, shop, false, shop/next",
    "true, team, false,",
    "false, team, false,",
    "true, team, true, team/next",
    "false, team, true, team/next"
  })
  void itTakesNoHostPathOrCertificateFromTheMainIngress(
      boolean older, String namespace, boolean shareHosts, String joined) {
    TestIngress main = web("whitelist-source-range=192.0.2.0/24");
    TestIngress canary =
        canary(namespace, "canary")
            .route(HOST, "/new", "next")
            .tls("ca", HOST)
            .annotated(NginxAnnotations.PREFIX + "server-snippet", "deny all;");
    OfflineCluster cluster =
        NginxCluster.of(NGINX + ", shareHosts: " + shareHosts)
            .put(older ? canary : main)
            .put(older ? main : canary);

    assertThat(cluster.answer(HOST, "/app")).isEqualTo(SERVED);
    assertThat(cluster.answer(HOST, "/new")).isEqualTo("404");
    assertThat(cluster.router().keyPair(HOST)).isEmpty();
    assertThat(filters(cluster, "/app").sourceRanges()).hasSize(1);
    assertThat(filters(cluster, "/app").stepForAll()).isEmpty();
    assertThat(canaryOf(cluster)).isEqualTo(Optional.ofNullable(joined));
    assertThat(cluster.problems(WEB)).isEmpty();
    assertThat(cluster.reasons(namespace + "/canary"))
        .containsOnly("NoMainRoute", "IgnoredByIngressNginx");
  }

  @Test
  void withoutItsMainIngressItKeepsNobodyFromTheHost() {
    OfflineCluster cluster = NginxCluster.of(NGINX).put(canary("shop", "canary")).put(web(""));
    assertThat(cluster.problems("shop/canary")).isEmpty();

    assertThat(cluster.remove(Ingress.class, WEB).answer(HOST, "/app")).isEqualTo("404");
    assertThat(cluster.problems("shop/canary"))
        .singleElement()
        .asString()
        .contains("NoMainRoute", "NOTE");

    cluster.put(TestIngress.named("team", "web").route(HOST, "/app", "web"));
    assertThat(cluster.answer(HOST, "/app")).isEqualTo("team/web:http");
    assertThat(cluster.problems("shop/canary"))
        .singleElement()
        .asString()
        .contains("NoMainRoute", "WARNING");
    assertThat(canaryOf(cluster)).isEmpty();
  }

  @Test
  void onlyTheOldestCounts() {
    OfflineCluster cluster =
        NginxCluster.of(NGINX + ", shareHosts: true")
            .put(web(""))
            .put(canary("team", "first"))
            .put(canary("shop", "second"));

    assertThat(canaryOf(cluster)).contains("team/next");
    assertThat(cluster.problems("team/first")).isEmpty();
    assertThat(cluster.reasons("shop/second")).containsExactly("PathTaken");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "canary=yes",
        "canary-by-header=X-A & canary-by-header-pattern=(?=a)",
        "portico.dev/source-ranges=192.0.2.0/24"
      })
  void oneThatCannotBeReadGetsNothing(String annotations) {
    OfflineCluster cluster =
        NginxCluster.of(NGINX).put(annotated(canary("shop", "canary"), annotations)).put(web(""));

    assertThat(cluster.answer(HOST, "/app")).isEqualTo(SERVED);
    assertThat(canaryOf(cluster)).isEmpty();
    assertThat(Problem.errors(cluster.problems("shop/canary"))).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void inACloudTheMainIngressGetsAll(boolean older) {
    TestIngress canary = canary("shop", "canary");
    OfflineCluster cluster =
        NginxCluster.of(GCP).put(older ? canary : web("")).put(older ? web("") : canary);

    assertThat(cluster.table("shop/canary").getSpec().rules()).isEmpty();
    assertThat(cluster.reasons("shop/canary")).contains("UnsupportedAnnotation");
    assertThat(cluster.table(WEB).getSpec().services()).hasSize(1);
  }
}
