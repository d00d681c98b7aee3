package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.operator.ingress.gke.RedirectCodes;
import dev.portico.routing.Filter;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.Router;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.OfflineCloud;
import dev.portico.testing.gcp.UrlMapSchema;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the URL map renders of the route model, and what is reported and closed. */
class CloudFeaturesTest {
  private static final String HOST = "shop.test";
  private static final String OPEN = "shop/open";
  private static final String WEB = "shop/web";
  private static final String SPECIFIC = "ImplementationSpecific";

  private OfflineCloud offline;

  @AfterEach
  void mapsFitTheSchema() {
    UrlMapSchema.check(offline);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          classic | match-methods: POST | /x | POST /x/y | shop/b:http /x/y
          classic | match-methods: POST | /x | GET /x/y | shop/a:http /x/y
          classic | match-headers: X-V = 2 | /x | GET /x | shop/b:http /x
          classic | match-headers: X-V = 3 | /x | GET /x | shop/a:http /x
          classic | match-headers: Host = shop.test | /x | GET /x | shop/b:http /x
          classic | match-query: q | /x | GET /x?q | shop/b:http /x
          classic | match-query: q = 1 | /x | GET /x?q=2 | shop/a:http /x
          classic | path-match: string-prefix & rewrite-prefix: /n | /x | GET /xy | shop/b:http /ny
          classic | rewrite-path: /n | =/x | GET /x | shop/b:http /n
          classic | redirect: https://n.test | /x | GET /x?q | FOUND https://n.test/x?q
          classic | redirect: /n? & redirect-code: 303 | /x | GET /x/y?q | SEE_OTHER http://shop.test/n
          managed | path-match: pattern | /x/[0-9]+ | GET /x/12 | shop/b:http /x/12
          managed | path-match: pattern | /x/[0-9]+ | GET /x/1y | shop/a:http /x/1y
          managed | match-headers: X-V ~ [12] | /x | GET /x | shop/b:http /x
          managed | weights: b=90, c=10 | /x | GET /x | shop/b:http=90,shop/c:http=10 /x
          managed | weights: b=3, gone=1 | /x | GET /x | shop/b:http=3,empty=1 /x
          """)
  void aFeatureMeansWhatItMeansToTheRouter(
      String scheme, String annotations, String path, String sent, String expected) {
    start(scheme).put(ingress("web", annotations, path, "b"));
    HttpRequest request = request(sent);

    assertThat(outcome(request))
        .isEqualTo(expected)
        .isEqualTo(outcome(offline.cluster.router(), request));
    assertThat(offline.reasons(WEB)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          request-headers: set A: {{1}} | /headerAction | {requestHeadersToAdd: [{headerName: A, headerValue: "{{1}}", replace: true}]}
          request-headers: add A: b | /headerAction | {requestHeadersToAdd: [{headerName: A, headerValue: b, replace: false}]}
          response-headers: remove Server | /headerAction | {responseHeadersToRemove: [server]}
          hsts: max-age=60 | /headerAction/responseHeadersToAdd/0 | {headerName: Strict-Transport-Security, headerValue: max-age=60, replace: true}
          cors-allow-origins: https://a.test & cors-allow-methods: PUT | /routeAction/corsPolicy | {disabled: false, allowCredentials: false, maxAge: 600, allowOrigins: ["https://a.test"], allowMethods: [PUT], allowHeaders: [Authorization, Content-Type]}
          """)
  void headersAreChangedOnRulesAndOnTheDefaultBackend(String annotations, String at, String json) {
    start("managed")
        .put(
            ingress("web", annotations, "/x", "b")
                .route("own.test", "/x", "b")
                .defaultBackend("c"));

    JsonNode expected = Manifests.parse(ObjectNode.class, "spec: %s", json).path("spec");
    assertThat(rule(HOST, "/x").at(at)).isEqualTo(expected);
    assertThat(rule("own.test", "/other").at(at)).isEqualTo(expected);
    assertThat(offline.answer(WEB, "own.test", "/other")).isEqualTo("shop/c:http");
    assertThat(rule(HOST, "/other").at(at).isMissingNode()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          classic | path-match: pattern | UnsupportedMatch | shop/a:http
          classic | match-headers: X-V ~ [12] | UnsupportedMatch | empty
          classic | weights: b=1, c=1 | UnsupportedAnnotation | empty
          classic | request-headers: set A: b | UnsupportedAnnotation | empty
          classic | response-headers: set A: b | NoEffect | shop/b:http
          classic | hsts: max-age=60 | NoEffect | shop/b:http
          classic | cors-allow-origins: * | NoEffect | shop/b:http
          managed | match-cookies: beta | UnsupportedMatch | empty
          managed | match-query: q = a b | UnsupportedMatch | empty
          managed | match-headers: X-V ~ LONG | UnsupportedMatch | empty
          managed | source-ranges: 192.0.2.0/24 | ProtectionNotEnforced | empty
          managed | fixed-response: 200 ok | UnsupportedAnnotation | empty
          managed | redirect: http://n.test | UnsupportedAnnotation | empty
          managed | redirect: https://n.test:8443 | UnsupportedAnnotation | empty
          managed | redirect: /n?a=b | UnsupportedAnnotation | empty
          managed | request-headers: set A: {client_port} | UnsupportedAnnotation | empty
          managed | request-headers: set Host: n.test | UnsupportedAnnotation | empty
          managed | response-headers: set A: {client_port} | NoEffect | shop/b:http
          managed | response-headers: remove X-Goog-A | NoEffect | shop/b:http
          managed | cors-allow-origins: https://*.a.test | NoEffect | shop/b:http
          managed | tunnel-timeout: 2h | NoEffect | shop/b:http
          managed | affinity: header:X-User | NoEffect | shop/b:http
          """)
  void anUnsupportedFeatureIsReportedAtItsAnnotation(
      String scheme, String annotation, String reason, String answer) {
    start(scheme).put(ingress("web", annotation.replace("LONG", "a".repeat(251)), "/x", "b"));

    assertReported(reason, annotation.substring(0, annotation.indexOf(':')));
    assertThat(offline.answer(OPEN, HOST, "/x")).isEqualTo(answer);
  }

  @ParameterizedTest
  @ValueSource(strings = {"rewrite-path", "redirect"})
  void aPatternsGroupsAreReportedAtTheirAnnotation(String key) {
    start("managed").put(ingress("web", "path-match: pattern & " + key + ": /$1", "/x/(.*)", "b"));

    assertReported("UnsupportedAnnotation", key);
    assertThat(offline.answer(OPEN, HOST, "/x/y")).isEqualTo(CloudTraffic.EMPTY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rewrite-path: /n",
        "path-match: pattern & rewrite-prefix: /n",
        "path-match: string-prefix & rewrite-prefix: /n/",
        "redirect: /n & cors-allow-origins: *",
        "weights: b=1, c=1, d=1, e=1, f=1, g=1, h=1, i=1, j=1, k=1, l=1"
      })
  void anUnsupportedCombinationIsReportedAndClosed(String annotations) {
    start("managed").put(ingress("web", annotations, "/x", "b"));

    assertThat(offline.reasons(WEB)).containsExactly("UnsupportedAnnotation");
    assertThat(offline.answer(OPEN, HOST, "/x")).isEqualTo(CloudTraffic.EMPTY);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          classic | match-methods: GET | /x
          classic | match-cookies: beta | /x
          classic | match-headers: X-V ~ 2 | /x
          classic | path-match: pattern | /x/.*
          classic | path-match: string-prefix | /x/y
          managed | path-match: pattern | /x/.*
          managed | match-cookies: beta | /x
          managed | match-cookies: beta | /
          managed | match-cookies: beta | =/x/y
          """)
  void aProtectedRuleNeverFallsToAnOpenSibling(String scheme, String match, String path) {
    start(scheme).put(ingress("sibling", "", match.startsWith("path-match") ? "/x" : path, "a"));

    for (String protection : List.of("source-ranges: 192.0.2.0/24", "fixed-response: 403")) {
      offline.put(ingress("web", match + " & " + protection, path, "b"));
      assertThat(outcome(request("GET /x/y"))).as(protection).isEqualTo(CloudTraffic.EMPTY);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pathType: Pattern, path: "(?i)/x/.*" |
          pathType: Prefix, path: /x, conditions: [{cookie: {name: a}}] |
          pathType: Prefix, path: /x | sourceRanges: {allow: [192.0.2.0/24]}
          pathType: Prefix, path: /x | requireHttps: {redirect: true}
          pathType: Prefix, path: /x | requestHeaders: {remove: [A]}
          pathType: Prefix, path: /x | redirect: {code: 302, port: 81}
          """)
  void theRendererClosesWhatATableWasNotFittedFor(String match, String filter) {
    storeRule(match, filter);

    assertThat(offline.settle().answer(OPEN, HOST, "/x/y")).isEqualTo(CloudTraffic.EMPTY);
    assertThat(offline.reasons(WEB)).containsExactly("UnsupportedAnnotation");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          priority: 1 | | /x/long | shop/b:http /x/long
          priority: -1 | | /x/y | shop/a:http /x/y
          priority: 0 | redirect: {code: 302, path: {prefix: /n}} | /x/y | FOUND http://shop.test/n/y
          priority: 0 | redirect: {code: 302, path: {prefix: /n}} | /x | FOUND http://shop.test/n
          """)
  void prioritiesAndPrefixRedirectsAreRendered(
      String priority, String filter, String path, String expected) {
    storeRule("pathType: Prefix, path: /x, " + priority, filter);
    HttpRequest request = request("GET " + path);

    offline.settle();
    assertThat(outcome(request))
        .isEqualTo(expected)
        .isEqualTo(outcome(offline.cluster.router(), request));
  }

  @Test
  void onlyAHostThatNeedsRouteRulesHasThem() {
    start("classic")
        .put(
            TestIngress.named("shop", "plain")
                .annotated("portico.dev/group", "g")
                .route("plain.test", "/", "c"));
    String before = offline.cloud.all("urlMaps").toString();
    assertThat(before).doesNotContain("routeRules");

    offline.put(ingress("web", "match-methods: POST", "/x", "b"));
    assertThat(rule("plain.test", "/").has("paths")).isTrue();
    assertThat(rule(HOST, "/").has("priority")).isTrue();

    offline.cluster.remove(Ingress.class, WEB);
    assertThat(offline.settle().cloud.all("urlMaps").toString()).isEqualTo(before);
  }

  @Test
  void aNewBackendGetsItsShareWithoutAGap() {
    start("managed").put(ingress("web", "match-methods: GET", "/x", "b"));
    offline.always(
        () ->
            assertThat(outcome(request("GET /x")))
                .startsWith("shop/b:http")
                .doesNotContain("empty"));

    offline.put(ingress("web", "match-methods: GET & weights: b=1, c=1", "/x", "b"));

    assertThat(outcome(request("GET /x"))).isEqualTo("shop/b:http=1,shop/c:http=1 /x");
  }

  @Test
  void anAffinityHoldsOnlyForTheIngressThatAsks() {
    start("classic").put(ingress("web", "affinity: cookie", "/x", "a"));

    assertThat(List.of("/", "/x"))
        .map(path -> offline.traffic.backendService(offline.address(WEB), 80, HOST, path))
        .map(service -> service.path("sessionAffinity").asText())
        .containsExactly("NONE", "GENERATED_COOKIE");
  }

  @Test
  void aLaterMembersPatternsAreClosedPastTheLimit() {
    TestIngress many = ingress("web", "path-match: pattern", "/long/0.*", "c");
    IntStream.range(1, 5).forEach(i -> many.route(HOST, SPECIFIC, "/long/" + i + ".*", "c"));
    start("managed").put(ingress("first", "path-match: pattern", "/x.*", "b")).put(many);

    assertThat(offline.answer(OPEN, HOST, "/xy")).isEqualTo("shop/b:http");
    assertThat(IntStream.range(0, 5).mapToObj(i -> offline.answer(OPEN, HOST, "/long/" + i)))
        .containsExactly("shop/c:http", "shop/c:http", "shop/c:http", "shop/c:http", "empty");
    assertThat(offline.reasons(WEB)).containsExactly("UnsupportedAnnotation");
    assertThat(offline.reasons("shop/first")).isEmpty();
  }

  @Test
  void aMemberIsRefusedIfRouteRulesWouldMakeTheMapTooLarge() {
    TestIngress many = ingress("many", "", "/p", "b");
    IntStream.range(0, 200).forEach(i -> many.route(HOST, "/p" + i, i % 2 == 0 ? "b" : "c"));
    start("classic").put(many).put(ingress("web", "match-methods: POST", "/x", "b"));

    assertThat(offline.reasons(WEB)).containsExactly("LimitExceeded");
    assertThat(offline.reasons("shop/many")).isEmpty();
  }

  @Test
  void conditionsCountAgainstTheLimitOfAHost() {
    String headers =
        IntStream.range(0, 16).mapToObj(i -> "h" + i).collect(Collectors.joining("\n"));
    TestIngress many = ingress("web", "match-headers: " + headers, "/p", "b");
    IntStream.range(0, 29).forEach(i -> many.route(HOST, "/p" + i, "b"));
    start("managed").put(many);

    assertThat(offline.reasons(WEB)).containsExactly("LimitExceeded");
    assertThat(offline.answer(OPEN, HOST, "/")).isEqualTo("shop/a:http");
  }

  static IntStream seeds() {
    return IntStream.range(0, 16);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomIngressesRouteAsTheRouterDoes(int seed) {
    Random random = new Random(seed);
    boolean managed = seed % 2 == 0;
    start(managed ? "managed" : "classic");
    for (int i = 0; i < 6; i++) {
      String match =
          pick(
              random,
              "",
              "match-methods: GET, PUT",
              "match-headers: X-V = 2",
              "match-query: q",
              "match-query: q = 1 & match-methods: PUT");
      String action =
          pick(
              random,
              "",
              "",
              "rewrite-prefix: /n",
              "redirect: https://n.test",
              "redirect: /n?",
              managed ? "weights: b=3, c=2" : "");
      String path = pick(random, "/", "/a", "/a/b", "/ab", "=/a", "=/a/", "=/a/b");
      if (managed && i < 2 && !action.startsWith("rewrite")) {
        match = "path-match: pattern & match-headers: X-V ~ [12]";
        path = pick(random, "/a/[bc]", "(?i)/A.*", ".*b");
      } else if (random.nextInt(3) == 0) {
        match += " & path-match: string-prefix";
      }
      offline.cluster.put(ingress("r" + i, match + " & " + action, path, pick(random, "b", "c")));
    }
    Router router = offline.settle().cluster.router();

    for (int i = 0; i < 300; i++) {
      HttpRequest request =
          new HttpRequest(
              "http",
              pick(random, "GET", "PUT", "POST"),
              HOST,
              pick(random, "/", "/a", "/a/", "/ab", "/abc", "/a/b", "/a/bc", "/a/b/c", "/a/c", "/b")
                  + pick(random, "", "?q", "?q=1", "?r=1&q=2&q=1"),
              Map.of(pick(random, "x-v", "x-w"), List.of(pick(random, "1", "2", "3"))));
      assertThat(outcome(request)).as("%s", request).isEqualTo(outcome(router, request));
    }
  }

  /** Gives a table a rule that no Ingress could, on a classic load balancer. */
  private void storeRule(String match, String filter) {
    start("classic").put(ingress("long", "", "/x/long", "c")).put(ingress("web", "", "/x", "b"));
    RouteTable table = offline.cluster.table(WEB);
    RouteTableSpec spec = table.getSpec();
    RouteRule given =
        Manifests.parse(
            RouteRule.class,
            "matches: [{host: %s, %s}]\nfilters: [%s]",
            HOST,
            match,
            filter == null ? "" : "{" + filter + "}");
    RouteRule rule =
        new RouteRule(given.matches(), given.filters(), spec.rules().get(0).backends(), null, null);
    table.setSpec(spec.withRouting(List.of(rule), List.of(), List.of(), spec.backends()));
  }

  /** A group whose founder serves all of the host. */
  private OfflineCloud start(String scheme) {
    offline =
        new OfflineCloud(0)
            .withClass(
                scheme.equals("managed") ? OfflineCloud.INTERNAL : "",
                "groups: [{name: g, namespaces: [shop]}]")
            .services("shop", "a", "b", "c");
    return offline.put(ingress("open", "", "/", "a"));
  }

  /** Annotations are joined by ampersands. A path after an equals sign is exact. */
  private static TestIngress ingress(String name, String annotations, String path, String service) {
    TestIngress ingress = TestIngress.named("shop", name).annotated("portico.dev/group", "g");
    for (String annotation : annotations.split("&", -1)) {
      String[] halves = annotation.strip().split(": ", 2);
      if (halves.length == 2) {
        ingress.annotated("portico.dev/" + halves[0], halves[1]);
      }
    }
    return path.startsWith("=")
        ? ingress.route(HOST, "Exact", path.substring(1), service)
        : ingress.route(
            HOST, annotations.contains("path-match") ? SPECIFIC : "Prefix", path, service);
  }

  private static HttpRequest request(String line) {
    String[] words = line.split(" ", 2);
    return new HttpRequest(
        "http", words[0], HOST, words[1], Map.of("x-v", List.of("2"), "cookie", List.of("beta=1")));
  }

  private void assertReported(String reason, String annotation) {
    assertThat(offline.cluster.problems(WEB))
        .filteredOn(problem -> problem.reason().equals(reason))
        .singleElement()
        .asString()
        .contains("[portico.dev/" + annotation + "]");
  }

  private JsonNode rule(String host, String path) {
    return offline.traffic.action(offline.address(OPEN), 80, host, path).orElseThrow();
  }

  private String outcome(HttpRequest request) {
    return offline.traffic.outcome(offline.address(OPEN), request);
  }

  private static String outcome(Router router, HttpRequest request) {
    Route route = router.route(request).orElseThrow();
    String backends =
        route.backends().stream()
            .map(
                each ->
                    (each.target() instanceof RouteTarget.Endpoints target
                            ? target.service() + ":" + target.portName()
                            : CloudTraffic.EMPTY)
                        + (route.backends().size() > 1 ? "=" + each.weight() : ""))
            .collect(Collectors.joining(","));
    return route
        .filters()
        .find(Filter.Redirect.class)
        .map(
            to ->
                RedirectCodes.nameOf(to.code())
                    + " "
                    + to.location(request, false, route.path()).orElseThrow())
        .orElse(
            backends.equals(CloudTraffic.EMPTY)
                ? backends
                : backends + " " + route.forwardedPath(request.path()).orElseThrow());
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  @Test
  void aTableOnItsWayToAnotherProviderGoesOnServingWithoutAHarmlessFilter() {
    storeRule("pathType: Prefix, path: /x", "hsts: {maxAgeSeconds: 1}");

    assertThat(offline.settle().answer(OPEN, HOST, "/x/y")).isNotEqualTo(CloudTraffic.EMPTY);
    assertThat(offline.reasons(WEB)).isEmpty();
  }
}
