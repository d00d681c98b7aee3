package dev.portico.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FirstReleaseFormTest {
  private static final KubernetesSerialization JSON = new KubernetesSerialization();
  private static final String STORED =
      """
      source: {kind: Ingress, created: "2026-01-01T00:00:00Z"}
      placement: {loadBalancer: edge, loadBalancerClass: public, group: shop/a}
      routes:
      - {host: a.test, match: Below, path: /a, backend: {service: web, port: 80, protocol: H2C}}
      - {host: a.test, match: Fallback, path: /, unavailable: ServiceNotFound}
      options: {plainHttp: Redirect, redirectCode: 301, sourceRanges: [192.0.2.0/24], responseTimeoutMillis: 5, tunnelTimeoutMillis: 6, rewritePrefix: /v2}
      """;

  @Test
  void aStoredTableGoesToTheNewFormAndBackWithoutLoss() {
    RouteTableSpec stored = JSON.unmarshal(STORED, RouteTableSpec.class);

    String current = JSON.asJson(FirstReleaseForm.removed(stored));

    assertThat(current).doesNotContain("placement", "routes", "options");
    assertThat(
            FirstReleaseForm.added(
                JSON.unmarshal(current, RouteTableSpec.class), host -> List.of()))
        .isEqualTo(stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          path-match; pattern; /api/v[12]/admin; PREFIX /api
          path-match; pattern; /api/x|/admin; PREFIX /
          path-match; pattern; /api/?admin; PREFIX /
          path-match; pattern; (?i)/api/admin; PREFIX /
          path-match; string-prefix; /api/adm; PREFIX /api
          match-headers; X-A; /api; PREFIX /api
          weights; web=1, other=1; /api; PREFIX /api
          request-headers; remove X-User; /api; PREFIX /api
          rewrite-path; /; /api; PREFIX /api
          fixed-response; 403; /api; PREFIX /api
          """)
  void aRuleThatTheOldFieldsCannotExpressIsClosedInThem(
      String name, String value, String path, String closed) {
    RouteTableSpec spec = translated(name, value, path);

    assertThat(FirstReleaseForm.added(spec, host -> List.of()).routes())
        .singleElement()
        .satisfies(route -> assertThat(route.backend()).isNull())
        .extracting(route -> route.match() + " " + route.path())
        .isEqualTo(closed);
    assertThat(FirstReleaseForm.removed(FirstReleaseForm.added(spec, host -> List.of())))
        .isEqualTo(spec);
  }

  @ParameterizedTest
  @CsvSource({"/api, false", "/api/admin, false", "/, true", "/apis, true"})
  void anotherTablesRouteIsClosedIfItCouldTakeProtectedRequests(String path, boolean served) {
    OfflineCluster cluster = new OfflineCluster().services("shop", "web");
    cluster.put(TestIngress.named("shop", "open").route("a.test", path, "web"));
    cluster.put(
        TestIngress.named("shop", "guard")
            .route("a.test", "/api", "web")
            .annotated("portico.dev/match-methods", "DELETE")
            .annotated("portico.dev/fixed-response", "403"));

    RouteTableSpec open =
        FirstReleaseForm.added(
            cluster.table("shop/open").getSpec(),
            host -> List.of(cluster.table("shop/guard").getSpec()));

    assertThat(open.routes())
        .singleElement()
        .extracting(route -> route.backend() != null)
        .isEqualTo(served);
  }

  @Test
  void aRedirectWithoutItsCertificateRefusesPlainHttp() {
    RouteTableSpec stored =
        JSON.unmarshal(
            STORED + "certificates: [{secretName: a, hosts: [a.test], missing: true}]",
            RouteTableSpec.class);

    assertThat(FirstReleaseForm.added(stored, host -> List.of()).options().plainHttp())
        .isEqualTo(PlainHttp.REFUSE);
  }

  @Test
  void hstsClosesNothing() {
    assertThat(
            FirstReleaseForm.added(translated("hsts", "max-age=60", "/"), host -> List.of())
                .routes())
        .singleElement()
        .extracting(route -> route.backend().service())
        .isEqualTo("web");
  }

  @Test
  void theOldFieldsAreNeededUntilEveryPodHasReportedTheNewForm() {
    Optional<HaproxyReport> old =
        Optional.of(JSON.unmarshal("{\"revision\": 1}", HaproxyReport.class));
    Optional<HaproxyReport> current =
        Optional.of(JSON.unmarshal("{\"revision\": 1, \"tableFormat\": 2}", HaproxyReport.class));
    Optional<HaproxyReport> starting = Optional.empty();
    LoadBalancerStatus before = LoadBalancerStatus.EMPTY;
    LoadBalancerStatus after = JSON.unmarshal("{\"tableFormat\": 2}", LoadBalancerStatus.class);

    assertThat(FirstReleaseForm.formatOf(before, List.of())).isNull();
    assertThat(FirstReleaseForm.formatOf(before, List.of(current, old))).isNull();
    assertThat(FirstReleaseForm.formatOf(before, List.of(current, starting))).isNull();
    assertThat(FirstReleaseForm.formatOf(before, List.of(current, current))).isEqualTo(2);
    assertThat(FirstReleaseForm.formatOf(after, List.of(current, starting))).isEqualTo(2);
    assertThat(FirstReleaseForm.formatOf(after, List.of(current, old))).isNull();
  }

  private static RouteTableSpec translated(String name, String value, String path) {
    OfflineCluster cluster = new OfflineCluster().services("shop", "web", "other");
    cluster.put(
        TestIngress.named("shop", "web")
            .route("a.test", "ImplementationSpecific", path, "web")
            .annotated("portico.dev/" + name, value));
    assertThat(cluster.problems("shop/web")).isEmpty();
    return FirstReleaseForm.removed(cluster.table("shop/web").getSpec());
  }

  @Test
  void aPlainPathThatAnAnnotationMakesAPatternStaysServed() {
    OfflineCluster cluster = new OfflineCluster().services("shop", "web");
    cluster.put(
        TestIngress.named("shop", "web")
            .route("a.test", "/api", "web")
            .annotated("nginx.ingress.kubernetes.io/use-regex", "true"));

    assertThat(
            FirstReleaseForm.added(cluster.table("shop/web").getSpec(), host -> List.of()).routes())
        .map(route -> route.match() + " " + route.path() + " " + route.backend().service())
        .containsExactly("PREFIX /api web");
  }
}
