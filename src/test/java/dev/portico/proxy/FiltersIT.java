package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.BackendSettings;
import dev.portico.api.PathType;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.routing.Regex;
import dev.portico.testing.Cluster;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.TestCertificates;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each filter and match of the route model, by real requests and without a reload. */
class FiltersIT {
  private static final String HOST = "shop.test";

  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
    proxy.service("shop/web");
    proxy.service("shop/other");
  }

  @AfterEach
  void stop() {
    int reloads = proxy.reloads();
    proxy.close();
    assertThat(reloads).as("reloads").isZero();
  }

  @Test
  void headersOfAnyNameChangeInBothDirections() {
    serve(
        """
        - requestHeaders:
            set: [{name: X-Team, value: "a|b, %c \\\\ 'd' {client_ip_address}"}, {name: Host, value: inner.test}]
            add: [{name: X-Tag, value: two}]
            remove: [X-Secret]
        - responseHeaders: {set: [{name: X-Brand-New, value: "1"}], remove: [content-type]}
        """);

    HttpAnswer answer =
        proxy
            .http(HOST, "/")
            .from("192.0.2.5")
            .header("X-Team", "forged")
            .header("X-Tag", "one")
            .header("X-Secret", "s")
            .send();

    assertThat(answer.received("x-team")).containsExactly("a|b, %c \\ 'd' 192.0.2.5");
    assertThat(answer.received("x-tag")).containsExactly("one", "two");
    assertThat(answer.received("x-secret")).isEmpty();
    assertThat(answer.received("host")).containsExactly("inner.test");
    assertThat(answer.header("x-brand-new")).isEqualTo("1");
  }

  @Test
  void aResponseThatHaproxyMakesGetsTheChangesToo() {
    serve("- responseHeaders: {set: [{name: X-Mark, value: here}]}");
    proxy.endpoints("shop/web");

    HttpAnswer answer = proxy.http(HOST, "/").send();

    assertThat(answer.status()).isEqualTo(503);
    assertThat(answer.header("x-mark")).isEqualTo("here");
  }

  @Test
  void aFixedResponseKeepsTheConnectionAndComesAfterProtections() throws Exception {
    serve(
        """
        - fixedResponse: {status: 418, contentType: application/json, body: "{\\"a\\": \\"ü|%[src]\\"}\\n"}
        - sourceRanges: {allow: [192.0.2.5]}
        """);

    try (HttpLink link = proxy.http(HOST, "/").from("192.0.2.5").connect()) {
      for (int i = 0; i < 2; i++) {
        HttpAnswer answer = link.send(proxy.http(HOST, "/"));
        assertThat(answer.status()).isEqualTo(418);
        assertThat(answer.header("content-type")).isEqualTo("application/json");
        assertThat(answer.body()).startsWith("{\"a\": \"").endsWith("|%[src]\"}\n");
      }
    }
    assertThat(proxy.http(HOST, "/").from("192.0.2.6").send().status()).isEqualTo(403);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          host: new.test | http://new.test/old/a?q=1
          scheme: https, port: 8443 | https://shop.test:8443/old/a?q=1
          scheme: https, port: 443, dropQuery: true | https://shop.test/old/a
          path: {prefix: /} | http://shop.test:81/a?q=1
          path: {full: /new}, suffix: "?from=old#top" | http://shop.test:81/new?from=old#top
          """)
  void aRedirectKeepsWhatItDoesNotName(String parts, String location) {
    proxy.put(
        table(
            "{host: shop.test, pathType: Prefix, path: /old}",
            "[{redirect: {code: 307, " + parts + "}}]"));

    HttpAnswer answer = proxy.http(HOST + ":81", "/old/a?q=1").send();

    assertThat(answer.status()).isEqualTo(307);
    assertThat(answer.header("location")).isEqualTo(location);
  }

  @Test
  void aRewriteTakesAPatternsGroupsAndCannotClimbOut() {
    proxy.put(
        table(
            "{host: shop.test, pathType: Pattern, path: '/x(y)?(.*)'}",
            "[{rewrite: {full: /files$1/$2}}]"));

    assertThat(proxy.http(HOST, "/xa/b?q=%2f").send().receivedTarget())
        .isEqualTo("/files/a/b?q=%2f");
    assertThat(proxy.http(HOST, "/xya").send().receivedTarget()).isEqualTo("/filesy/a");
    assertThat(proxy.get(HOST, "/x../secret")).isEqualTo("400");
    assertThat(proxy.get(HOST, "/x..%2Fsecret")).isEqualTo("400");
    assertThat(proxy.get(HOST, "/xa%2F..%2F..%2Fsecret")).isEqualTo("400");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", {requestHeaders: {remove: [X-Scripted]}}"})
  void aPrefixRewriteCannotClimbOutEither(String otherFilter) {
    proxy.put(
        table(
            "{host: shop.test, pathType: Prefix, path: /app}",
            "[{rewrite: {prefix: /public}}" + otherFilter + "]"));

    assertThat(proxy.http(HOST, "/app/a%2Fb").send().receivedTarget()).isEqualTo("/public/a%2Fb");
    assertThat(
            List.of(
                "/app/a%2f..%2f..%2fx", "/app/..;/x", "/app/a\\..\\..\\x", "/app/a%5C%2e%2e%5Cx"))
        .allSatisfy(path -> assertThat(proxy.get(HOST, path)).as(path).isEqualTo("400"));
  }

  @Test
  void aCookieOfManySpacesDoesNotStallTheProxy() {
    proxy.put(
        table(
            "{host: shop.test, pathType: Prefix, path: /, conditions: [{cookie: {name: c}}]}",
            "[]"));

    assertThat(
            proxy
                .http(HOST, "/")
                .header("Cookie", "a=b;" + " ".repeat(28_000) + ";c=d")
                .send()
                .outcome())
        .isEqualTo("web");
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void aServerNameWithALineBreakAddsNoHeader() {
    serve("- requestHeaders: {set: [{name: X-Sni, value: '{tls_sni_hostname}'}]}");

    HttpAnswer answer = proxy.https(HOST, "/").tls("a\r\nx-real-ip: 192.0.2.9").send();

    assertThat(answer.received("x-sni")).isEmpty();
    assertThat(answer.received("x-real-ip")).hasSize(1).doesNotContain("192.0.2.9");
  }

  @Test
  void aHeaderThatDoesNotFitRefusesTheRequest() {
    serve("- requestHeaders: {set: [{name: X-Team, value: " + "t".repeat(300) + "}]}");

    HttpAnswer answer =
        proxy
            .http(HOST + ":" + "0".repeat(3900) + "80", "/")
            .header("Padding", "p".repeat(24_500))
            .send();

    assertThat(answer.status()).isIn(400, 431);
  }

  @Test
  void aPatternThatCostsTooMuchRefusesTheRequestInPlaceOfMissingIt() {
    proxy.put(
        TestTable.named("shop/open").prefix(HOST, "/", "other"),
        table(
            "{host: shop.test, pathType: Pattern, path: '/(a+)+b.*'}",
            "[{sourceRanges: {allow: [203.0.113.1]}}]"));

    assertThat(proxy.get(HOST, "/aab")).isEqualTo("403");
    assertThat(proxy.get(HOST, "/aac")).isEqualTo("other");
    assertThat(proxy.get(HOST, "/" + "a".repeat(60) + "cb")).isEqualTo("414");
    assertThat(proxy.get(HOST, "/ab" + "c".repeat(Regex.MAX_VALUE_LENGTH))).isEqualTo("414");
  }

  @Test
  void aRefusingResponseAndAProtectedPatternCoverEveryReadingOfAPath() {
    proxy.put(
        TestTable.named("shop/open").prefix(HOST, "/", "other"),
        table(
            "{host: shop.test, pathType: Prefix, path: /metrics}",
            "[{fixedResponse: {status: 404}}]"),
        TestTable.named("shop/admin")
            .onlyFrom("203.0.113.1")
            .with(
                "rules: [{matches: [{host: shop.test, pathType: Pattern, path:"
                    + " '/api/[^/]+/admin'}], to: web}]"));

    assertThat(proxy.get(HOST, "/metrics;x")).isEqualTo("404");
    assertThat(proxy.get(HOST, "/x%2F..%2Fmetrics")).isEqualTo("404");
    assertThat(proxy.get(HOST, "/api/v1%2Fadmin")).isEqualTo("403");
    assertThat(proxy.get(HOST, "/api/v1/admin;x")).isEqualTo("403");
    assertThat(proxy.get(HOST, "/api/v1%2Fusers")).isEqualTo("other");
  }

  @Test
  void corsAnswersPreflightsAndMarksOnlyAllowedOrigins() {
    serve(
        """
        - cors:
            allowOrigins: ["https://*.app.test"]
            allowMethods: [PUT]
            allowHeaders: ["*"]
            exposeHeaders: [ETag]
            allowCredentials: true
            maxAgeSeconds: 60
        """);

    HttpAnswer allowed = preflight("https://a.app.test");
    assertThat(allowed.status()).isEqualTo(204);
    assertThat(
            Stream.of(
                "allow-origin", "allow-credentials", "allow-methods", "allow-headers", "max-age"))
        .map(name -> allowed.header("access-control-" + name))
        .containsExactly("https://a.app.test", "true", "PUT", "x-token", "60");
    for (String origin :
        List.of(
            "https://app.test",
            "https://a.app.test.evil.test",
            "https://aXapp.test",
            "http://a.app.test")) {
      assertThat(preflight(origin).status()).isEqualTo(204);
      assertThat(preflight(origin).header("access-control-allow-origin")).as(origin).isEmpty();
    }
    HttpAnswer actual = proxy.http(HOST, "/").header("Origin", "https://a.app.test").send();
    assertThat(actual.outcome()).isEqualTo("web");
    assertThat(actual.header("access-control-expose-headers")).isEqualTo("ETag");
    assertThat(actual.header("vary")).isEqualTo("Origin");
    assertThat(proxy.http(HOST, "/").method("OPTIONS").send().outcome()).isEqualTo("web");
  }

  @Test
  void hstsIsSentOnlyOverTlsAndAlsoWithARefusal() {
    serve(
        "- hsts: {maxAgeSeconds: 60, includeSubdomains: true}\n"
            + "- sourceRanges: {allow: [192.0.2.5]}");

    for (String client : List.of("192.0.2.5", "192.0.2.6")) {
      assertThat(proxy.https(HOST, "/").from(client).send().header("strict-transport-security"))
          .isEqualTo("max-age=60; includeSubDomains");
      assertThat(proxy.http(HOST, "/").from(client).send().header("strict-transport-security"))
          .isEmpty();
    }
  }

  @Test
  void weightsAreByServiceAndAMissingOneLosesOnlyItsShare() {
    proxy.put(
        weighted(
            "[{svc: web, weight: 70}, {svc: other, weight: 20}, {weight: 10}, {svc: none, weight:"
                + " 0}]"));

    Map<String, Long> counts = outcomes(1000, () -> proxy.http(HOST, "/"));

    // Five standard deviations.
    assertThat(counts).containsOnlyKeys("web", "other", "503");
    assertThat(counts.get("web")).isBetween(627L, 773L);
    assertThat(counts.get("503")).isBetween(52L, 148L);
  }

  @Test
  void aCookieOrAHashKeepsAClientWithItsServiceAndPod() {
    proxy.endpoints("shop/web", pod("web-1"), pod("web-2"), pod("web-3"));
    String settings =
        "backends: [{service: web, port: 80, traffic: %1$s}, {service: other, port: 80, traffic:"
            + " %1$s}]";

    proxy.put(
        weighted("[{svc: web}, {svc: other}]")
            .with(settings.formatted("{affinity: {type: Cookie}}")));
    HttpAnswer first = proxy.http(HOST, "/").send();
    String cookie = first.header("set-cookie").split(";")[0];
    assertThat(outcomes(30, () -> proxy.http(HOST, "/").header("Cookie", "a=b; " + cookie)))
        .containsOnlyKeys(first.outcome());

    proxy.put(
        weighted("[{svc: web}, {svc: other}]")
            .with(settings.formatted("{affinity: {type: ClientIP, hashKey: {header: X-User}}}")));
    Set<String> chosen = new HashSet<>();
    for (int user = 0; user < 20; user++) {
      String name = "user" + user;
      Map<String, Long> counts = outcomes(5, () -> proxy.http(HOST, "/").header("X-User", name));
      assertThat(counts).hasSize(1);
      chosen.addAll(counts.keySet());
    }
    assertThat(chosen).hasSizeGreaterThan(2).doesNotContain("503");
  }

  @Test
  void aTimeoutHoldsOnARouteThatTheScriptServes() {
    serve("- timeouts: {responseMillis: 100}\n- requestHeaders: {remove: [x-none]}");

    assertThat(proxy.http(HOST, "/").header(EchoBackend.HOLD_HEADER, "1").send().status())
        .isEqualTo(504);
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTPS", "H2"})
  void aBackendIsVerifiedAgainstTheGivenAuthorityAndName(Protocol protocol) {
    proxy.endpoints("shop/web", proxy.pod("web", TestProxy.POD_ADDRESS, protocol));
    String right = EchoBackend.KEY_PAIR.parsed().pem();
    String unreadable = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";

    assertThat(verifying(protocol, "backend.test", right)).isEqualTo("web");
    assertThat(verifying(protocol, "other.test", right)).isEqualTo("503");
    assertThat(
            verifying(protocol, "backend.test", TestCertificates.ec("backend.test").parsed().pem()))
        .isEqualTo("503");
    assertThat(verifying(protocol, "backend.test", unreadable)).isEqualTo("503");
    assertThat(verifying(Protocol.HTTP, "backend.test", right)).isEqualTo("503");
    Cluster.eventually(() -> assertThat(proxy.ask("show ssl ca-file")).doesNotContain("ca."));
    assertThat(verifying(protocol, "backend.test", right)).isEqualTo("web");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {host: shop.test, pathType: Prefix, path: /admin} | [{laterKind: {secret: a}}]
          {host: shop.test, pathType: Prefix, path: /admin, conditions: [{laterKind: a}]} | []
          {host: shop.test, pathType: LaterKind, path: '/admin/**'} | []
          """)
  void aFilterOrMatchOfALaterReleaseClosesItsRule(String match, String filters) {
    proxy.put(TestTable.named("shop/open").prefix(HOST, "/", "other"), table(match, filters));

    assertThat(proxy.get(HOST, "/admin/a")).isEqualTo("503");
    assertThat(proxy.get(HOST, "/public")).isEqualTo("other");
  }

  @Test
  void rulesThatChangeUnderTrafficLoseNoRequestAndLeaveNothingBehind() throws Exception {
    serve("- responseHeaders: {set: [{name: X-Version-0, value: a}]}");
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Set<String>> seen =
        CompletableFuture.supplyAsync(
            () -> {
              Set<String> outcomes = new HashSet<>();
              while (!done.get()) {
                outcomes.add(proxy.get(HOST, "/"));
              }
              return outcomes;
            });

    for (int version = 1; version <= 100; version++) {
      serve("- responseHeaders: {set: [{name: X-Version-" + version + ", value: a}]}");
      assertThat(proxy.http(HOST, "/").send().header("x-version-" + version)).isEqualTo("a");
    }
    done.set(true);

    assertThat(seen.get()).containsExactly("web");
    proxy.remove("shop/web");
    Cluster.eventually(() -> assertThat(proxy.ask("show map rules.map")).isBlank());
  }

  @Test
  void aSetOfRulesLongerThanOneCommandIsServedAlsoFromTheSavedFiles() {
    TestTable many = TestTable.named("shop/web");
    for (int i = 0; i < 500; i++) {
      many.with(
          "rules: [{matches: [{host: shop.test, pathType: Pattern, path: '/[a-z]/%03d'}], to: web}]"
              .formatted(i));
    }
    proxy.put(many);

    assertThat(proxy.get(HOST, "/a/499")).isEqualTo("web");
    assertThat(proxy.get(HOST, "/a/500")).isEqualTo("404");
    proxy.stop();
    proxy.start().sync(new TestSettings(), many);
    assertThat(proxy.get(HOST, "/a/499")).isEqualTo("web");
  }

  private void serve(String filters) {
    proxy.put(TestTable.named("shop/web").prefix(HOST, "/", "web").with("filters:\n" + filters));
  }

  private static TestTable table(String match, String filters) {
    return TestTable.named("shop/web")
        .with("rules: [{matches: [%s], filters: %s, to: web}]".formatted(match, filters));
  }

  private static TestTable weighted(String backends) {
    return TestTable.named("shop/web")
        .with(
            "rules: [{matches: [{host: shop.test, pathType: Prefix, path: /}], backends: %s}]"
                .formatted(backends));
  }

  private String verifying(Protocol protocol, String name, String authorities) {
    proxy.put(
        TestTable.named("shop/web")
            .route(HOST, PathType.PREFIX, "/", TestTable.service("web", protocol))
            .settings(
                new BackendSettings(
                    "web",
                    80,
                    null,
                    null,
                    null,
                    new BackendSettings.TlsVerification(name, authorities),
                    null)));
    return proxy.get(HOST, "/");
  }

  private HttpAnswer preflight(String origin) {
    return proxy
        .http(HOST, "/")
        .method("OPTIONS")
        .header("Origin", origin)
        .header("Access-Control-Request-Method", "PUT")
        .header("Access-Control-Request-Headers", "x-token")
        .send();
  }

  private EchoBackend pod(String name) {
    return proxy.pod(name, TestProxy.POD_ADDRESS, Protocol.HTTP);
  }

  private static Map<String, Long> outcomes(int count, Supplier<HttpCall> call) {
    return Stream.generate(() -> call.get().send().outcome())
        .limit(count)
        .collect(Collectors.groupingBy(each -> each, Collectors.counting()));
  }
}
