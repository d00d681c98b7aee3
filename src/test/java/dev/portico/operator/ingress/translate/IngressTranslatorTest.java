package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.RouteFilter;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.UrlPath;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IngressTranslatorTest {
  private static final String WEB = "shop/web";
  private static final String SERVED = "shop/web:http";

  private final OfflineCluster cluster = new OfflineCluster().services("shop", "web");
  private final TestIngress ingress =
      TestIngress.named("shop", "web").route("shop.test", "/", "web");

  @Test
  void annotationsBecomeTypedFilters() {
    cluster.put(
        ingress
            .annotated("portico.dev/https-redirect", "True")
            .annotated("portico.dev/response-timeout", "90s")
            .annotated("portico.dev/tunnel-timeout", " 2h")
            .annotated("portico.dev/rewrite-prefix", "/v%32")
            .annotated("portico.dev/source-ranges", "198.51.100.9/24,\n 192.0.2.1 2001:DB8::/32,"));

    assertThat(cluster.problems(WEB)).isEmpty();
    assertThat(cluster.table(WEB).getSpec().filters())
        .containsExactly(
            RouteFilter.of(
                new RouteFilter.SourceRanges(
                    List.of("192.0.2.1/32", "198.51.100.0/24", "2001:db8::/32"))),
            RouteFilter.of(new RouteFilter.RequireHttps(true, null)),
            RouteFilter.of(new RouteFilter.Timeouts(90_000, 7_200_000)),
            RouteFilter.of(new RouteFilter.PathChange("/v2", null)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          portico.dev/https-redirect | yes | InvalidAnnotation | shop/web:http
          portico.dev/response-timeout | 30 | InvalidAnnotation | shop/web:http
          portico.dev/response-timeout | 0s | InvalidAnnotation | shop/web:http
          portico.dev/tunnel-timeout | 999999999h | InvalidAnnotation | shop/web:http
          portico.dev/rewrite-prefix | /a b | InvalidAnnotation | shop/web:http
          portico.dev/source-ranges | 192.0.2.0/33 | InvalidAnnotation | 503
          portico.dev/source-ranges | 192.0.2.0/24, localhost | InvalidAnnotation | 503
          portico.dev/source-ranges | '' | InvalidAnnotation | 503
          portico.dev/source-range | 192.0.2.0/24 | ProtectionNotEnforced | 503
          portico.dev/timeout | 1s | NoEffect | shop/web:http
          portico.dev/group | edge | NoEffect | shop/web:http
          ingress.kubernetes.io/auth-type | basic | ProtectionNotEnforced | 503
          nginx.ingress.kubernetes.io/auth-tls-secret | shop/ca | ProtectionNotEnforced | 503
          ingress.kubernetes.io/whitelist-source-range | 192.0.2.0/24 | ProtectionNotEnforced | 503
          ingress.kubernetes.io/whitelist-source-range | 0.0.0.0/0 | ProtectionNotEnforced | 503
          ingress.kubernetes.io/denylist-source-range | 0.0.0.0/0,::/0 | ProtectionNotEnforced | 503
          nginx.ingress.kubernetes.io/server-snippet | deny all; | ProtectionNotEnforced | 503
          traefik.ingress.kubernetes.io/router.middlewares | login | ProtectionNotEnforced | 503
          ingress.kubernetes.io/enable-modsecurity | false | NoEffect | shop/web:http
          ingress.kubernetes.io/rewrite-target | / | NoEffect | shop/web:http
          kubernetes.io/ingress.global-static-ip-name | edge | NoEffect | shop/web:http
          kubernetes.io/ingress.allow-http | false | NoUsableProtocol | shop/web:http
          """)
  void anAnnotationThatCannotBeHonouredIsNamed(
      String key, String value, String reason, String answer) {
    cluster.put(ingress.annotated(key, value));

    assertThat(cluster.reasons(WEB)).containsExactly(reason);
    assertThat(cluster.problems(WEB).get(0).message())
        .startsWith("Ingress shop/web, metadata.annotations[" + key + "]: ");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo(answer);
  }

  @Test
  void anAllowListThatIsAlsoGivenInPorticosTermsIsEnforced() {
    cluster.put(
        ingress
            .annotated("ingress.kubernetes.io/whitelist-source-range", "192.0.2.0/24")
            .annotated("portico.dev/source-ranges", "192.0.2.0/24")
            .annotated("cert-manager.io/issuer", "acme"));

    assertThat(cluster.problems(WEB)).isEmpty();
  }

  @Test
  void aServiceWhoseBackendConfigIsUnknownIsClosed() {
    cluster.put(
        Manifests.service("shop", "iap")
            .edit()
            .editMetadata()
            .addToAnnotations("cloud.google.com/backend-config", "{\"default\": \"iap\"}")
            .endMetadata()
            .build());
    cluster.put(ingress.route("shop.test", "/iap", "iap"));

    assertThat(cluster.answer("shop.test", "/iap")).isEqualTo("503");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo(SERVED);
  }

  @ParameterizedTest
  @CsvSource({
    "kubernetes.io/h2c, H2C, 0",
    "GRPC, H2C, 0",
    "https, HTTPS, 0",
    "kubernetes.io/wss, HTTPS, 0",
    "kubernetes.io/ws, HTTP, 0",
    "grpcs, H2, 0",
    "mongo, HTTP, 1"
  })
  void appProtocolChoosesTheProtocol(
      String appProtocol, ServiceBackend.Protocol protocol, int warnings) {
    cluster
        .put(
            Manifests.service("shop", "web")
                .edit()
                .editSpec()
                .editFirstPort()
                .withAppProtocol(appProtocol)
                .endPort()
                .endSpec()
                .build())
        .put(ingress);

    assertThat(cluster.table(WEB).getSpec().services().findFirst().orElseThrow().protocol())
        .isEqualTo(protocol);
    assertThat(cluster.problems(WEB)).hasSize(warnings);
  }

  @Test
  void externalNameNeedsTheClassesConsent() {
    cluster
        .put(
            Manifests.parse(
                Service.class,
                "metadata: {namespace: shop, name: web}\n"
                    + "spec: {type: ExternalName, externalName: outside.test.}"))
        .put(ingress);
    assertThat(cluster.answer("shop.test", "/")).isEqualTo("503");

    assertThat(cluster.withClass("allowExternalName: true").answer("shop.test", "/"))
        .isEqualTo("outside.test:80");
  }

  @Test
  void pathsPastTheLimitCostOnlyThemselves() {
    IntStream.rangeClosed(1, RuleTranslator.MAX_PATHS)
        .forEach(i -> ingress.route("many.test", "/" + i, "web"));
    cluster.put(ingress).put(TestIngress.named("shop", "other").route("other.test", "/", "web"));

    assertThat(cluster.problems(WEB))
        .extracting(Problem::message)
        .containsExactly(
            "Ingress shop/web, spec.rules[500]: an Ingress may have 500 paths, so this one and"
                + " those after it are not served. Move them to another Ingress.");
    assertThat(cluster.answer("many.test", "/499")).isEqualTo(SERVED);
    assertThat(cluster.answer("many.test", "/500")).isEqualTo("404");
    assertThat(cluster.problems("shop/other")).isEmpty();
  }

  @Test
  void aProtectedPathPastTheLimitIsClosedAndNotLeftToAnOpenRule() {
    cluster.put(
        TestIngress.named("shop", "open")
            .route("many.test", "/", "web")
            .route("*.test", "/", "web"));
    IntStream.rangeClosed(1, RuleTranslator.MAX_PATHS)
        .forEach(i -> ingress.route("many.test", "/" + i, "web"));
    cluster.put(
        ingress
            .route("late.test", "/", "web")
            .annotated("portico.dev/source-ranges", "192.0.2.0/24"));

    assertThat(cluster.reasons(WEB)).containsExactly("LimitExceeded");
    assertThat(cluster.answer("many.test", "/499")).isEqualTo(SERVED);
    assertThat(cluster.answer("many.test", "/500")).isEqualTo("503");
    assertThat(cluster.answer("late.test", "/")).isEqualTo("503");
    assertThat(cluster.answer("many.test", "/501")).isEqualTo(SERVED);
  }

  @Test
  void theLimitCanFallWithinARule() {
    Ingress built =
        ingress
            .annotated("portico.dev/source-ranges", "192.0.2.0/24")
            .route("late.test", "/", "web")
            .build();
    List<HTTPIngressPath> paths = built.getSpec().getRules().get(0).getHttp().getPaths();
    IntStream.rangeClosed(1, RuleTranslator.MAX_PATHS)
        .forEach(i -> paths.add(paths.get(0).edit().withPath("/" + i).build()));
    cluster.put(built);

    assertThat(cluster.problems(WEB))
        .singleElement()
        .asString()
        .contains("spec.rules[0].http.paths[500]");
    assertThat(cluster.answer("shop.test", "/499")).isEqualTo(SERVED);
    assertThat(cluster.answer("shop.test", "/500")).isEqualTo("503");
  }

  @ParameterizedTest
  @CsvSource({
    "/api/v[12]/admin, /api/v1/admin, /apis",
    "/api/admin.*, /api/administrator, /apis",
    "/api/admin(/|$)(.*), /api/admin/users, /api/users",
    "/api/admin$, /api/admin, /api/users",
    "/api/admin/(.+), /api/admin/users, /api/users",
    "/api/top secret, /api/top%20secret, /apis"
  })
  void aProtectedPatternClosesWhatItCouldMatch(String pattern, String closed, String open) {
    cluster
        .put(ingress)
        .put(
            TestIngress.named("shop", "admin")
                .route("shop.test", "ImplementationSpecific", pattern, "web")
                .annotated("portico.dev/source-ranges", "192.0.2.0/24"));

    assertThat(cluster.answer("shop.test", closed)).isEqualTo("503");
    assertThat(cluster.answer("shop.test", open)).isEqualTo(SERVED);
  }

  @Test
  void aPathMayBeAsLongAsTheLimit() {
    String longest = "/" + "a".repeat(UrlPath.MAX_LENGTH - 1);
    cluster.put(
        ingress.route("long.test", longest, "web").route("long.test", longest + "a", "web"));

    assertThat(cluster.answer("long.test", longest)).isEqualTo(SERVED);
    assertThat(cluster.reasons(WEB)).containsExactly("LimitExceeded");
    assertThat(cluster.problems(WEB).get(0).message()).hasSizeLessThan(300);
  }

  @Test
  void aGroupThatTheClassDoesNotListStaysInItsNamespace() {
    cluster.withClass("sharing: PerIngress").services("team", "web");
    Stream.of("shop/a", "shop/b", "team/c")
        .map(ObjectKey::parse)
        .forEach(
            key ->
                cluster.put(
                    TestIngress.named(key.namespace(), key.name())
                        .annotated("portico.dev/group", "edge")
                        .route(key.name() + ".test", "/", "web")));

    assertThat(cluster.table("shop/a").loadBalancers())
        .isEqualTo(cluster.table("shop/b").loadBalancers())
        .isNotEqualTo(cluster.table("team/c").loadBalancers());
  }

  @Test
  void theOrderOfRulesChangesOnlyTheirOrigins() {
    cluster.put(
        TestIngress.named("shop", "web")
            .route("b.test", "/x", "web")
            .route("a.test", "/", "web")
            .route("a.test", "/y", "web"));
    RouteTableSpec first = cluster.table(WEB).getSpec();

    cluster.put(
        TestIngress.named("shop", "web")
            .route("a.test", "/y/", "web")
            .route("a.test", "/", "web")
            .route("b.test", "/x", "web"));

    assertThat(cluster.table(WEB).getSpec())
        .usingRecursiveComparison()
        .ignoringFields("rules.origin")
        .isEqualTo(first);
  }

  @Test
  void aBadGroupLeavesAServingIngressWhereItIs() {
    RouteTableSpec before =
        cluster.withClass("sharing: PerIngress").put(ingress).table(WEB).getSpec();

    cluster.put(ingress.annotated("portico.dev/group", "My_Group"));

    assertThat(cluster.table(WEB).getSpec()).isEqualTo(before);
    assertThat(cluster.reasons(WEB)).containsExactly("InvalidAnnotation");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo(SERVED);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "shareHosts: false | 1",
        "allowedNamespaces: [team] | 0",
        "domains: [{domain: shop.test, namespaces: [team]}] | 0"
      })
  void aFrozenIngressStillObeysTheClass(String rule, int hosts) {
    Optional<RouteTable> served = Optional.of(cluster.put(ingress).table(WEB));
    Problem cause = Reason.CLASS_MISSING.at(ObjectField.of(ingress.build(), ""), "staged", "None");

    IngressPlan plan =
        IngressPlan.frozen(
            ingress.build(), cause, served, cluster.withClass(rule), name -> true, Instant.now());

    assertThat(plan.hosts()).hasSize(hosts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          exposure: {externalTrafficPolicy: Cluster} | source-ranges | 198.18.0.0/15 | ProtectionNotEnforced | 503
          exposure: {externalTrafficPolicy: Cluster}, trustedProxies: [192.0.2.0/24] | source-ranges | 198.18.0.0/15 | | shop/web:http
          exposure: {type: NodePort} | https-redirect | true | RedirectPortMismatch | shop/web:http
          exposure: {type: NodePort}, publishedAddresses: [lb.test] | https-redirect | true | | shop/web:http
          """)
  void anExposureThatDefeatsASettingIsNamed(
      String haproxy, String key, String value, String reason, String answer) {
    cluster
        .put(Manifests.loadBalancerClass("portico", "haproxy: {" + haproxy + "}"))
        .put(ingress.annotated("portico.dev/" + key, value));

    assertThat(cluster.reasons(WEB)).isEqualTo(Stream.ofNullable(reason).toList());
    assertThat(cluster.answer("shop.test", "/")).isEqualTo(answer);
  }
}
