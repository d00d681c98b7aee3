package dev.portico.cli;

import static dev.portico.cli.InProcessCli.cause;
import static dev.portico.cli.InProcessCli.link;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli.Result;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.PlanReport;
import dev.portico.routing.Regex;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What plan and explain show of conditions, filters and weights. */
class RouteModelCommandsTest {
  private static final String URL = "http://shop.test";
  private static final String TESTERS = "match-headers: X-Version = next";

  private final StringBuilder input =
      new StringBuilder(service("web", "http") + service("next", "http"));

  private static String service(String name, String protocol) {
    return """
    ---
    {apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 80, appProtocol: %s}]}}
    """
        .formatted(name, protocol);
  }

  /** Each annotation is "name: value", without Portico's prefix. */
  private void ingress(String name, String path, String service, String... annotations) {
    input.append(
        """
        ---
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: {name: %s, annotations: {%s}}
        spec:
          rules:
            - host: shop.test
              http:
                paths:
                  - {path: '%s', pathType: ImplementationSpecific, backend: {service: {name: %s, port: {number: 80}}}}
        """
            .formatted(
                name,
                Stream.of(annotations)
                    .map(each -> "portico.dev/" + each.replaceFirst(": ", ": '") + "'")
                    .collect(Collectors.joining(", ")),
                path,
                service));
  }

  private Result run(String command, String... arguments) {
    return InProcessCli.run(
        input.toString(),
        Stream.concat(Stream.of(command, "-f", "-", "--provider", "haproxy"), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private Explanation explain(String... arguments) {
    return run(
            "explain",
            Stream.concat(Stream.of("-o", "json"), Stream.of(arguments)).toArray(String[]::new))
        .as(Explanation.class);
  }

  private List<PlanReport.Row> routes() {
    return run("plan", "-o", "json").as(PlanReport.class).loadBalancers().get(0).routes();
  }

  private static List<String> rule(Explanation explanation) {
    return link(explanation, "rule").details();
  }

  @Test
  void planShowsConditionsFiltersAndWeights() {
    ingress("shop", "/", "web", "weights: web=2, next=1", "affinity: header:X-User");
    ingress("api", "/api/(.*)", "next", "path-match: pattern", "rewrite-path: /v2/$1", TESTERS);
    ingress("old", "/old", "gone", "path-match: string-prefix", "redirect: https://new.test");

    assertThat(run("plan").out())
        .isEqualTo(
            """
            LoadBalancer stand-in (haproxy)
            HOST       PATH               BACKEND                                 HEALTH CHECK   CERTIFICATE  INGRESS
            shop.test  Pattern /api/(.*)  default/next:80                         pod readiness  -            default/api
              if header x-version = next
              rewrite to /v2/$1
            shop.test  /old*              302 redirect to https://new.test{path}  -              -            default/old
            shop.test  Prefix /           2 by weight                             pod readiness  -            default/shop
              66.7% default/web:80, affinity by header x-user
              33.3% default/next:80, affinity by header x-user

            3 routes, no problems.
            """);
    assertThat(run("plan", "-o", "mermaid").out())
        .contains("if header x-version #61; next", "33.3#37;#44; affinity", "{{\"302 redirect to")
        .doesNotContain("503");
    assertThat(routes().get(1))
        .extracting(PlanReport.Row::status, PlanReport.Row::unavailable, PlanReport.Row::origin)
        .containsExactly(302, null, "spec.rules[0].http.paths[0]");
  }

  @Test
  void planShowsTheShareOfAMissingService() {
    ingress("shop", "/", "web", "weights: web=1, gone=999999");
    ingress("none", "/none", "lost", "weights: lost=1, gone=1");

    assertThat(routes().get(0).unavailable()).isEqualTo("ServiceNotFound");
    assertThat(routes().get(1).unavailable()).isNull();
    assertThat(run("plan").out()).contains("  0.0001% default/web:80\n  99.9999% 503\n");
  }

  @Test
  void planReadsTheAuthorityAndTheClassDefaults() {
    String authority =
        TestCertificates.ec("ca.test").secret("default", "ca").getData().get("tls.crt");
    input.append(service("secure", "https"));
    input.append(
        """
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: ca}, data: {ca.crt: %s}}
        ---
        apiVersion: portico.dev/v1alpha1
        kind: LoadBalancerClass
        metadata: {name: edge}
        spec: {haproxy: {}, defaults: {httpsRedirect: Always, hsts: {maxAgeSeconds: 60}}}
        """
            .formatted(authority));
    ingress("shop", "/", "secure", "backend-ca-secret: ca");

    assertThat(run("plan").out())
        .contains("HTTP redirected", "  HSTS max-age=60\n  TLS verified as secure.default.svc\n");
    assertThat(explain(URL).status()).isEqualTo(308);
    assertThat(rule(explain("https://shop.test")))
        .contains("sets Strict-Transport-Security: max-age=60");
  }

  @Test
  void explainSaysWhichConditionIsNotMet() {
    ingress("shop", "/", "web");
    ingress(
        "beta",
        "/",
        "next",
        TESTERS,
        "match-methods: POST",
        "match-cookies: b",
        "match-query: q = 1");

    assertThat(rule(explain(URL + "/?q=1", "-H", "x-version: next")))
        .last(InstanceOfAssertFactories.STRING)
        .startsWith("skips Prefix / with method POST")
        .endsWith("the request lacks method POST, cookie b");
    Explanation met =
        explain(
            URL + "/?q=1", "-X", "POST", "-H", "X-Version:next", "--header", "Cookie: a=1; b=2");
    assertThat(met.subject()).isEqualTo("POST http://shop.test/");
    assertThat(met.backend()).hasToString("default/next:80");
    assertThat(rule(met))
        .containsExactly(
            "from spec.rules[0].http.paths[0]",
            "beats Prefix / of shop.test (Ingress default/shop): it has no conditions");
  }

  @Test
  void headersAreReadAsCurlReadsThem() {
    ingress("debug", "/", "web", "match-headers: X-Debug");

    assertThat(cause(explain(URL, "-H", "X-Debug:"))).isEqualTo("rule ConditionNotMet");
    assertThat(explain(URL).status()).isEqualTo(404);
    assertThat(explain("http://192.0.2.1", "-H", "X-Debug;", "-H", "Host: shop.test:80").backend())
        .hasToString("default/web:80");
  }

  @ParameterizedTest
  @CsvSource({
    "-X, post, upper case",
    "-H, secret, name and a colon",
    "-H, 'A b: secret', name and a colon",
    "-H, 'A: secret\u0001x', control character",
    "-H, 'Host: a/secret', one host name"
  })
  void aBadValueEndsTheCommand(String flag, String value, String fault) {
    Result result = run("explain", URL, flag, value);

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(flag, fault).doesNotContain("secret").hasLineCount(1);
  }

  @Test
  void aMethodGoesOnlyWithAUrl() {
    assertThat(InProcessCli.run("", "explain", "service/web", "-X", "PUT").err())
        .contains("-X and -H go only with a URL.");
  }

  @Test
  void filtersShowTheirResultsInOrder() {
    ingress(
        "api",
        "/api/(.*)",
        "web",
        "path-match: pattern",
        "rewrite-path: /v2/$1",
        "request-headers: set X-Team: shop",
        "response-headers: remove Server",
        "cors-allow-origins: https://app.test",
        "cors-allow-methods: PUT");
    String origin = "Origin: https://app.test";
    String asks = "Access-Control-Request-Method: PUT";

    assertThat(rule(explain(URL + "/api/a", "-H", origin)))
        .endsWith(
            "sets Access-Control-Allow-Origin: https://app.test",
            "the backend is asked for /v2/a",
            "sets request header X-Team: shop",
            "removes response header Server");
    Explanation preflight = explain(URL + "/api/a", "-X", "OPTIONS", "-H", origin, "-H", asks);
    assertThat(preflight.status()).isEqualTo(204);
    assertThat(preflight.backends()).isEmpty();
    assertThat(rule(preflight))
        .contains("sets Access-Control-Allow-Methods: PUT")
        .doesNotContain("the backend is asked for /v2/a");
    assertThat(
            rule(
                explain(
                    URL + "/api/a", "-X", "OPTIONS", "-H", "Origin: https://b.test", "-H", asks)))
        .anyMatch(line -> line.endsWith("the origin is not allowed"));
  }

  @Test
  void aRedirectIsAnAnswerAndNoFault() {
    ingress("old", "/", "gone", "redirect: https://new.test", "redirect-code: 301");

    Explanation explanation = explain(URL + "/a?b=1");

    assertThat(explanation.cause()).isNull();
    assertThat(explanation.status()).isEqualTo(301);
    assertThat(rule(explanation)).contains("redirects with 301 to https://new.test/a?b=1");
  }

  @Test
  void aFixedRefusalCoversOtherReadingsOfThePath() {
    ingress("shop", "/", "web");
    ingress("admin", "/admin", "web", "fixed-response: 410 Gone.");

    assertThat(explain(URL + "/admin"))
        .extracting(Explanation::status, Explanation::cause)
        .containsExactly(410, null);
    Explanation ambiguous = explain(URL + "/admin;x/users");
    assertThat(cause(ambiguous)).isEqualTo("rule AmbiguousPath");
    assertThat(ambiguous.status()).isEqualTo(410);
  }

  @Test
  void aRewriteThatClimbsGets400() {
    ingress("files", "/f(.*)", "web", "path-match: pattern", "rewrite-path: /public/$1");

    Explanation explanation = explain(URL + "/f../secret");

    assertThat(cause(explanation)).isEqualTo("rule PathTraversal");
    assertThat(explanation.status()).isEqualTo(400);
  }

  @Test
  void aCostlyMatchGets414UnlessAnEarlierRuleWins() {
    ingress("tagged", "/", "web", "match-headers: X-Tag ~ a+");
    ingress("cart", "/cart", "web");
    String header = "X-Tag: " + "a".repeat(Regex.MAX_VALUE_LENGTH + 1);

    assertThat(cause(explain(URL, "-H", header))).isEqualTo("rule MatchTooCostly");
    assertThat(explain(URL, "-H", header).status()).isEqualTo(414);
    assertThat(explain(URL + "/cart", "-H", header).status()).isNull();
  }

  @Test
  void aBrokenBackendAmongSeveralNamesItsShare() {
    ingress("shop", "/", "web", "weights: web=70, gone=20, next:81=10");

    Explanation explanation = explain(URL);

    assertThat(explanation.status()).isNull();
    assertThat(
            explanation.links().stream()
                .filter(each -> each.name().equals("service"))
                .map(ChainLink::summary))
        .satisfiesExactly(
            web -> assertThat(web).startsWith("70% (weight 70): default/web:80"),
            gone ->
                assertThat(gone).contains("default/gone").endsWith("That is 20% of the requests."),
            next ->
                assertThat(next)
                    .contains("no TCP port 81")
                    .endsWith("That is 10% of the requests."));
  }

  @Test
  void aConflictIsReportedOnlyForTheMatchThatHasIt() {
    ingress("first", "/", "web", TESTERS);
    ingress("second", "/", "next", TESTERS);
    ingress("shop", "/", "web");

    assertThat(link(explain(URL, "-H", "X-Version: next"), "rule").reason()).isEqualTo("PathTaken");
    assertThat(link(explain(URL), "rule").reason()).isNull();
  }

  @Test
  void theUpgradeCheckComparesAPlanWithTablesOfTheFirstRelease(@TempDir Path folder)
      throws IOException {
    ingress("shop", "/", "web", "fixed-response: 200");
    Path objects = Files.writeString(folder.resolve("objects.json"), "{\"items\": []}");
    Path tables =
        Files.writeString(
            folder.resolve("tables.json"),
            """
            {"items": [{"metadata": {"namespace": "default", "name": "shop"}, "spec": {"routes": [
              {"host": "shop.test", "match": "Prefix", "path": "/", "unavailable": "ProtectionNotEnforced"}]}}]}
            """);
    List<String> command =
        List.of(
            "jq",
            "-r",
            "--slurpfile",
            "objects",
            objects.toString(),
            "--slurpfile",
            "tables",
            tables.toString(),
            "-f",
            "hack/changed-ingresses.jq");

    assertThat(Processes.run(run("plan", "-o", "json").out(), command).orThrow().lines())
        .containsExactly("default/shop\tNowServed: shop.test/");
  }
}
