package dev.portico.operator.ingress.annotations;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.Listener;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.routing.Filter;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OwnAnnotationsTest {
  private static final Path MANUAL = Path.of("docs/annotations.md");
  private static final String WEB = "shop/web";

  private final OfflineCluster cluster = new OfflineCluster().services("shop", "web", "canary");
  private final TestIngress ingress =
      TestIngress.named("shop", "web").route("shop.test", "/", "web");

  @Test
  void theManualListsTheTable() throws IOException {
    String table =
        OwnAnnotations.ALL.stream()
            .map(
                row ->
                    Stream.of(
                            "`" + row.key() + "`",
                            "`" + row.example() + "`",
                            row.meaning(),
                            row.ifInvalid().summary())
                        .map(cell -> cell.replace("|", "\\|"))
                        .collect(Collectors.joining(" | ", "| ", " |\n")))
            .collect(
                Collectors.joining(
                    "",
                    "| Annotation | Example | Effect | With a bad value |\n|---|---|---|---|\n",
                    "\n"));
    Files.writeString(Path.of("target/annotations.md"), table);

    assertThat(Files.readString(MANUAL).contains(table))
        .as("%s has the table in target/annotations.md", MANUAL)
        .isTrue();
  }

  @Test
  void everyExampleIsValid() {
    assertThat(OwnAnnotations.ALL)
        .isNotEmpty()
        .allSatisfy(
            row ->
                assertThat(row.reader().apply(row.example()))
                    .as(row.key())
                    .isInstanceOf(Parsed.Valid.class));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hsts | a year | shop/web:http
          path-match | regex | 503
          match-methods | GET; POST | 503
          match-headers | X A = 1 | 503
          match-query | a ~ (?=b) | 503
          redirect | new.example.com | 503
          redirect | javascript://a/b | 503
          fixed-response | forbidden | 503
          fixed-response | 204 body | 503
          rewrite-path | $1 | 503
          request-headers | set Content-Length: 1 | 503
          request-headers | set X-A: {typo} | 503
          request-headers | remove Host | 503
          response-headers | X-A 1 | shop/web:http
          cors-allow-origins | app.example.com | shop/web:http
          weights | web=0 | 503
          weights | web=1, web=2 | 503
          affinity | sticky | shop/web:http
          backend-server-name | web.test | 503
          """)
  void aBadValueIsNamedAndCostsWhatItsRowSays(String name, String value, String answer) {
    cluster.put(ingress.annotated("portico.dev/" + name, value));

    assertThat(cluster.reasons(WEB)).containsExactly("InvalidAnnotation");
    assertThat(cluster.problems(WEB).get(0).message())
        .startsWith("Ingress shop/web, metadata.annotations[portico.dev/" + name + "]: ")
        .contains("Write it like");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo(answer);
  }

  @ParameterizedTest
  @ValueSource(strings = {"match-header", "backend-ca", "fixed-respone", "request-header"})
  void aTypoInTheNameOfARestrictionClosesTheRoutes(String name) {
    cluster.put(ingress.annotated("portico.dev/" + name, "x"));

    assertThat(cluster.reasons(WEB)).containsExactly("ProtectionNotEnforced");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo("503");
  }

  @Test
  void anIngressWithConditionsStandsBesideOneWithoutWhicheverIsOlder() {
    cluster.put(
        TestIngress.named("shop", "beta")
            .route("shop.test", "/", "canary")
            .annotated("portico.dev/match-methods", "get, POST")
            .annotated("portico.dev/match-headers", "X-Beta = yes\r\n\r\n X-Id ~ \\d+ \r\n"));
    cluster.put(ingress);

    assertThat(cluster.problems(WEB)).isEmpty();
    assertThat(cluster.problems("shop/beta")).isEmpty();
    assertThat(table("POST", Map.of("x-beta", List.of("yes"), "x-id", List.of("7"))))
        .isEqualTo("beta");
    assertThat(table("PUT", Map.of("x-beta", List.of("yes"), "x-id", List.of("7"))))
        .isEqualTo("web");
    assertThat(table("GET", Map.of("x-beta", List.of("yes")))).isEqualTo("web");
  }

  @Test
  void aBadConditionLeavesTheMainIngressServing() {
    cluster.put(
        TestIngress.named("shop", "beta")
            .route("shop.test", "/", "canary")
            .annotated("portico.dev/match-headers", "X-Beta ~ ("));
    cluster.put(ingress);

    assertThat(cluster.answer("shop.test", "/")).isEqualTo("shop/web:http");
  }

  @Test
  void anOpenPatternDoesNotOutrankALongerProtectedPrefix() {
    cluster.put(
        TestIngress.named("shop", "api")
            .route("shop.test", "ImplementationSpecific", "/api/.*", "canary")
            .annotated("portico.dev/path-match", "pattern"));
    cluster.put(
        TestIngress.named("shop", "web")
            .route("shop.test", "/api/admin", "web")
            .route("shop.test", "/api", "web"));

    assertThat(cluster.answer("shop.test", "/api/admin/a")).isEqualTo("shop/web:http");
    assertThat(cluster.answer("shop.test", "/api/users")).isEqualTo("shop/canary:http");
  }

  @Test
  void aProtectedPatternThatIsRefusedOutranksAnOlderOpenPrefix() {
    cluster.put(TestIngress.named("shop", "open").route("shop.test", "/api", "web"));
    cluster.put(
        TestIngress.named("shop", "admin")
            .route("shop.test", "ImplementationSpecific", "/api/.*/admin", "web")
            .annotated("portico.dev/source-ranges", "192.0.2.0/24"));

    assertThat(cluster.answer("shop.test", "/api/v1/Admin/users")).isEqualTo("503");
    assertThat(cluster.answer("shop.test", "/api/v1/users")).isEqualTo("shop/web:http");
  }

  @Test
  void aMissingWeightedServiceCostsOnlyItsShare() {
    cluster.put(ingress.annotated("portico.dev/weights", "web=3, canary:http=2, gone=1, unused=0"));

    assertThat(cluster.reasons(WEB)).containsExactly("ServiceNotFound");
    assertThat(route("/").backends())
        .map(each -> RouteTarget.label(each.target()) + "=" + each.weight())
        .containsExactly("shop/web=3", "shop/canary=2", "-=1");
  }

  @Test
  void anIngressThatAnswersNeedsNoServiceButItsChallengesReachTheirs() {
    String challenge = "/.well-known/acme-challenge/token";
    cluster.put(
        TestIngress.named("shop", "web")
            .route("shop.test", "/", "none")
            .route("shop.test", "ImplementationSpecific", challenge, "canary")
            .annotated("portico.dev/redirect", "https://New.test:8443/a?b=c")
            .annotated("portico.dev/redirect-code", "301")
            .annotated("portico.dev/path-match", "pattern"));

    assertThat(cluster.problems(WEB)).isEmpty();
    Filter.Redirect redirect = route("/x").filters().find(Filter.Redirect.class).orElseThrow();
    assertThat(redirect.code()).isEqualTo(301);
    assertThat(redirect.location(HttpRequest.get("shop.test", "/x?y"), false, route("/x").path()))
        .contains("https://new.test:8443/a?b=c");
    assertThat(route(challenge).filters().answers()).isFalse();
    assertThat(cluster.answer("shop.test", challenge)).isEqualTo("shop/canary:http");
  }

  @Test
  void credentialsAreNotAllowedToEveryOrigin() {
    cluster.put(
        ingress
            .annotated("portico.dev/cors-allow-origins", "*")
            .annotated("portico.dev/cors-allow-credentials", "true"));

    assertThat(cluster.reasons(WEB)).containsExactly("InvalidAnnotation");
    assertThat(route("/").filters().find(Filter.Cors.class).orElseThrow().credentials()).isFalse();
  }

  @Test
  void aBackendThatCannotBeVerifiedGetsNoRequests() {
    cluster.put(ingress.annotated("portico.dev/backend-ca-secret", "ca"));
    assertThat(cluster.problems(WEB))
        .singleElement()
        .extracting(Problem::message)
        .asString()
        .contains("Secret ca does not exist");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo("503");

    String pem = TestCertificates.ec("web.shop.svc").certificatePem();
    cluster.put(
        new SecretBuilder()
            .withNewMetadata()
            .withNamespace("shop")
            .withName("ca")
            .endMetadata()
            .addToData(
                "ca.crt",
                Base64.getEncoder()
                    .encodeToString(("note\r\n" + pem.replace("\n", "\r\n")).getBytes(US_ASCII)))
            .build());
    assertThat(cluster.problems(WEB))
        .singleElement()
        .extracting(Problem::message)
        .asString()
        .contains("appProtocol");

    cluster.put(
        Manifests.parse(
            Service.class,
            "metadata: {namespace: shop, name: web}\n"
                + "spec: {ports: [{name: http, port: 80, appProtocol: https}]}"));
    assertThat(cluster.problems(WEB)).isEmpty();
    assertThat(route("/").mainTarget().profile().tls().orElseThrow().serverName().name())
        .isEqualTo("web.shop.svc");
  }

  @Test
  void theClassesDefaultsHoldUntilAnIngressSaysOtherwise() {
    cluster.withClass("defaults: {httpsRedirect: WithTLS, hsts: {maxAgeSeconds: 60}}");
    cluster.put(ingress);
    assertThat(route("/").filters().all()).containsExactly(new Filter.Hsts(60, false, false));

    cluster.put(ingress.tls("tls", "shop.test"));
    assertThat(route("/").filters().plainHttp()).isEqualTo(PlainHttp.REDIRECT);

    cluster.put(
        ingress
            .annotated("portico.dev/https-redirect", "false")
            .annotated("portico.dev/hsts", "off"));
    assertThat(route("/").filters().all()).isEmpty();
  }

  private String table(String method, Map<String, List<String>> headers) {
    return cluster
        .router()
        .route(new HttpRequest(Listener.HTTP, method, "shop.test", "/", headers))
        .orElseThrow()
        .table()
        .name();
  }

  private Route route(String path) {
    return cluster.router().route(HttpRequest.get("shop.test", path)).orElseThrow();
  }

  @Test
  void aBadListOfMethodsTurnsCorsOffRatherThanAllowingTheDefaults() {
    cluster.put(
        ingress
            .annotated("portico.dev/cors-allow-origins", "*")
            .annotated("portico.dev/cors-allow-methods", "GET;POST"));

    assertThat(cluster.reasons(WEB)).containsExactly("InvalidAnnotation");
    assertThat(cluster.table(WEB).getSpec().filters()).isEmpty();
  }

  @Test
  void hstsTakesItsDirectivesInAnyOrder() {
    cluster.put(ingress.annotated("portico.dev/hsts", "preload; max-age=1; includeSubDomains;"));

    assertThat(cluster.table(WEB).getSpec().filters())
        .containsExactly(RouteFilter.of(new RouteFilter.Hsts(1, true, true)));
  }

  @Test
  void aGroupInTheNewPathNeedsAPattern() {
    cluster.put(ingress.annotated("portico.dev/rewrite-path", "/v2/$1"));

    assertThat(cluster.reasons(WEB)).containsExactly("InvalidPath");
    assertThat(cluster.answer("shop.test", "/a")).isEqualTo("404");
  }

  @Test
  void aProtectedPathOfUnknownTypeClosesAllBelowIt() {
    cluster.withClass("implementationSpecificPaths: Literal").put(ingress);
    cluster.put(
        TestIngress.named("shop", "admin")
            .route("shop.test", "ImplementationSpecific", "/admin", "canary")
            .annotated("portico.dev/path-match", "prefix")
            .annotated("portico.dev/source-ranges", "192.0.2.0/24"));

    assertThat(cluster.answer("shop.test", "/admin/x")).isEqualTo("503");
    assertThat(cluster.answer("shop.test", "/")).isEqualTo("shop/web:http");
  }

  @Test
  void aProtectedRuleWithAnUnreadableConditionBeatsOlderRulesForTheSamePathsOnly() {
    cluster.put(
        ingress
            .route("shop.test", "Exact", "/admin", "web")
            .route("shop.test", "ImplementationSpecific", "/admin/*", "web")
            .route("shop.test", "/admin/public", "web"));
    cluster.put(
        TestIngress.named("shop", "admin")
            .route("shop.test", "/admin", "canary")
            .annotated("portico.dev/match-methods", "GET; POST")
            .annotated("portico.dev/source-ranges", "192.0.2.0/24"));

    assertThat(cluster.answer("shop.test", "/admin")).isEqualTo("503");
    assertThat(cluster.answer("shop.test", "/admin/x")).isEqualTo("503");
    assertThat(cluster.answer("shop.test", "/admin/public")).isEqualTo("shop/web:http");
  }
}
