package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.DomainPins;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestPath;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.Router;
import dev.portico.routing.UrlPath;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoutingIT {
  private static final PathType[] SEGMENT_TYPES = {
    PathType.EXACT, PathType.BELOW, PathType.PREFIX, PathType.FALLBACK
  };
  private static final List<String> HOSTS =
      List.of("a.test", "b.a.test", "c.a.test", "*.a.test", "*.test", "test", "*");
  private static final List<String> HOST_HEADERS =
      List.of(
          "a.test",
          "A.Test:8080",
          "a.test.",
          "a.test.:",
          "a.test..",
          "b.a.test",
          "c.a.test:80",
          "x.a.test",
          "x.y.a.test",
          "z.test",
          "test",
          "other",
          "*.a.test",
          "*",
          "x_y.a.test",
          "x_y.c.a.test",
          "x.c.a.test",
          "d.a.test",
          ".a.test",
          "-.a.test",
          "a.test:x",
          "[2001:db8::1]:80",
          "!default",
          "a%2Etest");
  private static final List<String> SEGMENTS =
      List.of("a", "b", "ab", "a;b", "%2F", "$&'", ".a", "%40", "%7C");
  private static final List<String> ODD_SEGMENTS =
      List.of(
          "", ".", "..", "%61", "%2e%2E", "%2f", "A", "...", "..;", "a%2F..", "..%2fa", "a\\b",
          "..%5c", ";x", "a;x%2Fb", "@", "|", "%24&%27");
  private static final String CHALLENGES = "/.well-known/acme-challenge";
  private static final List<String> SERVICES = List.of("s0", "s1", "s2", "s3");

  private static final List<String> NAMESPACES = List.of("shop", "shop", "other");

  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void agreesWithTheRouterThroughRandomChanges(long seed) {
    Random random = new Random(seed);
    SERVICES.forEach(
        name -> Set.copyOf(NAMESPACES).forEach(namespace -> proxy.service(namespace + "/" + name)));
    TestSettings settings = new TestSettings();
    Map<ObjectKey, ParsedRouteTable> members = new HashMap<>();
    for (int round = 0; round < 60; round++) {
      TestTable table = randomTable(random);
      if (random.nextInt(4) == 0) {
        members.remove(table.key);
        proxy.remove(table.key.toString());
      } else {
        members.put(table.key, table.member());
        proxy.put(table);
      }
      if (round == 20) {
        proxy.sync(
            settings.pinning("a.test", "shop").pinning("c.a.test", "other").pinning("d.a.test"));
      }
      if (round == 40) {
        // From here on, the changes apply to what was loaded from files.
        proxy.reconfigure(settings.withoutAccessLog());
      }
      Router router =
          Router.merge(members.values(), false, new DomainPins(settings.build().domains()));
      for (int request = 0; request < 50; request++) {
        compare(
            router,
            pick(random, HOST_HEADERS),
            (random.nextInt(10) == 0 ? CHALLENGES : "") + randomPath(random, true),
            pick(random, List.of("", "?", "?q=%7e/../%")));
      }
    }
    assertThat(proxy.reloads()).isEqualTo(1);
  }

  @Test
  void whatNothingMatchesGoesToTheDefaultBackendOrGets404() {
    proxy.service("shop/web");
    proxy.service("infra/lost");
    proxy.put(TestTable.named("shop/web").prefix("shop.test", "/web", "web"));
    assertThat(List.of(proxy.get("shop.test", "/"), proxy.get("other.test", "/")))
        .containsOnly("404");

    proxy.sync(new TestSettings().defaultBackend("infra", "lost"));

    assertThat(List.of(proxy.get("shop.test", "/"), proxy.get("other.test", "/")))
        .containsOnly("lost");
    assertThat(proxy.get("shop.test", "/web")).isEqualTo("web");
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void namespacesShareAHostOnlyWhereTheClassSaysSo() {
    proxy.service("a/first");
    proxy.service("b/second");
    proxy.put(
        TestTable.named("a/t").prefix("shop.test", "/a", "first"),
        TestTable.named("b/t").prefix("shop.test", "/b", "second"));
    assertThat(proxy.get("shop.test", "/b")).isEqualTo("404");

    proxy.sync(new TestSettings().sharingHosts());

    assertThat(proxy.get("shop.test", "/b")).isEqualTo("second");
  }

  @Test
  void noSpellingSlipsPastAProtectedRoute() {
    proxy.service("shop/web");
    proxy.put(
        TestTable.named("shop/open")
            .prefix("shop.test", "/", "web")
            .prefix("shop.test", "/public", "web"),
        TestTable.named("shop/admin")
            .prefix("shop.test", "/admin", "web")
            .prefix("shop.test", "/@admin", "web")
            .prefix("shop.test", "/a%3Ab", "web")
            .onlyFrom("203.0.113.0/24"));

    assertThat(
            List.of(
                "/admin",
                "/a/../admin",
                "//admin",
                "/%61dmin",
                "/./admin/",
                "/public/%2e%2e/admin",
                "/../admin",
                "http://shop.test/admin",
                "/admin%2Fx",
                "/admin%2fx",
                "/admin;a/x",
                "/admin;a",
                "/admin\\x",
                "/admin%5Cx",
                "/;a/admin",
                "/%2Fadmin",
                "/admin/../public",
                "/public/..;/admin",
                "/public/..%2Fadmin",
                "/public%2F%2e%2e%2Fadmin",
                "/public\\..\\admin",
                "/public;a%2F..%2Fadmin",
                "/public/b%2Fc/../..%2Fadmin",
                "/x/..%2Fadmin//..%2Fy",
                "/%61dmin;a",
                "/%40admin",
                "/a:b"))
        .allSatisfy(path -> assertThat(proxy.get("shop.test", path)).as(path).isEqualTo("403"));
    assertThat(List.of("/%%36%31dmin", "/admin#", "admin", "*", "http://other.test/admin"))
        .allSatisfy(path -> assertThat(proxy.get("shop.test", path)).as(path).isEqualTo("400"));
    assertThat(List.of("SHOP.test", "shop.test.", "shop.test:1"))
        .allSatisfy(host -> assertThat(proxy.get(host, "/admin")).as(host).isEqualTo("403"));
    assertThat(
            List.of(
                "/public%2Fadmin",
                "/administer;a",
                "/public;admin",
                "/a%2F..%2Fb",
                "/x\\admin",
                "//public//admin",
                "/@scope%2fpkg"))
        .allSatisfy(
            path ->
                assertThat(proxy.http("shop.test", path).send().receivedTarget()).isEqualTo(path));
    assertThat(proxy.get("shop.test", "/" + "a%2Fb\\c;d/./".repeat(2000))).isEqualTo("414");
    assertThat(proxy.get("shop.test/public", "/admin")).isEqualTo("400");
    assertThat(proxy.get("x?", "http://x?/public")).isEqualTo("400");
    assertThat(proxy.get("shop.test/public?", "/admin")).isEqualTo("400");
    assertThat(proxy.http("shop.test", "/admin").header("Host", "other.test").send().status())
        .isEqualTo(400);
  }

  @Test
  void everyKindOfProtectionAppliesToAnotherReadingAndAdmitsWhomItShould() {
    proxy.service("shop/web");
    proxy.service("shop/admin");
    proxy.put(
        TestTable.named("shop/open")
            .prefix("*.test", "/", "web")
            .route("*.test", PathType.PREFIX, "/gone", null),
        TestTable.named("shop/office").prefix("*.test", "/office", "admin").onlyFrom("192.0.2.5"),
        TestTable.named("shop/closed").closed("*.test", "/closed"),
        TestTable.named("shop/refusing")
            .prefix("*.test", "/refusing", "admin")
            .plainHttp(PlainHttp.REFUSE),
        TestTable.named("shop/redirecting")
            .prefix("*.test", "/redirecting", "admin")
            .plainHttp(PlainHttp.REDIRECT));
    List<String> paths =
        List.of("/office;a", "/closed;a", "/refusing;a", "/redirecting;a", "/gone;a");

    assertThat(paths)
        .map(path -> proxy.get("a.test", path))
        .containsExactly("403", "503", "403", "308", "web");
    assertThat(paths)
        .map(path -> proxy.https("a.test", path).from("192.0.2.5").send().outcome())
        .containsExactly("web", "503", "web", "web", "web");
  }

  @ParameterizedTest
  @CsvSource({
    "/bucket//key?a=%7e, /bucket//key?a=%7e",
    "/@scope%2fpkg, /@scope%2fpkg",
    "/%7euser/.git/..., /%7euser/.git/...",
    "/a//b%2f/x/../%7e?/../, /a//b%2f/%7e?/../",
    "/a/%2e%2E/b/%2e, /b/",
    "/a//../b, /b"
  })
  void theBackendGetsThePathAsSentButForDotSegments(String sent, String received) {
    proxy.service("shop/web");
    proxy.put(TestTable.named("shop/web").prefix("shop.test", "/", "web"));

    assertThat(proxy.http("shop.test", sent).send().receivedTarget()).isEqualTo(received);
  }

  @Test
  void servesWhatIsWithinTheLimitsAndRefusesWhatIsFarBeyond() {
    proxy.service("shop/web");
    String longest = "/" + ";".repeat(UrlPath.MAX_LENGTH - 1);
    proxy.put(
        TestTable.named("shop/web")
            .prefix("shop.test", "/", "web")
            .prefix("shop.test", longest, "web")
            .rewrite(longest));
    HttpCall manyHeaders = proxy.http("shop.test", "/");
    IntStream.range(0, 99).forEach(i -> manyHeaders.header("x-" + i, "v"));

    assertThat(proxy.http("shop.test", longest + "/x").send().receivedTarget())
        .isEqualTo(longest + "/x");
    assertThat(manyHeaders.send().status()).isEqualTo(200);
    assertThat(proxy.http("shop.test", "/").header("cookie", "c".repeat(24_000)).send().status())
        .isEqualTo(200);
    assertThat(proxy.http("shop.test", "/%7e" + "p".repeat(24_000)).send().receivedTarget())
        .isEqualTo(longest + "/~" + "p".repeat(24_000));
    assertThat(proxy.http("shop.test", "/").header("cookie", "c".repeat(32_700)).send().status())
        .isIn(400, 431);
  }

  private void compare(Router router, String host, String path, String query) {
    HttpAnswer answer = proxy.http(host, path + query).send();
    Optional<Route> route = router.route(HttpRequest.get(host, path + query));
    Optional<String> refusal =
        router.protections(HttpRequest.get(host, path)).stream()
            .flatMap(each -> refusal(each, RequestPath.of(path)).stream())
            .findFirst();
    boolean climbs =
        route
                .filter(found -> found.path().kind() != PathType.FALLBACK)
                .flatMap(found -> found.filters().rewritePrefix())
                .isPresent()
            && PathRewrite.CLIMBS.matcher(RequestPath.of(path).normalized()).find();
    String expected =
        refusal
            .or(() -> Optional.of("400").filter(unused -> climbs))
            .or(
                () ->
                    route.map(
                        found ->
                            found.mainTarget() instanceof RouteTarget.Endpoints target
                                ? target.service().name()
                                : "503"))
            .orElse("404");
    assertThat(answer.outcome()).as("%s %s by %s", host, path, route).isEqualTo(expected);
    if (answer.status() == 200) {
      RequestPath sent = RequestPath.of(path);
      String forwarded =
          route
              .filter(found -> found.path().kind() != PathType.FALLBACK)
              .flatMap(found -> found.filters().rewritePrefix())
              .map(prefix -> route.get().path().replacePrefix(sent.normalized(), prefix))
              .orElse(sent.forwarded());
      assertThat(answer.receivedTarget()).as("%s by %s", path, route).isEqualTo(forwarded + query);
    }
  }

  /** The client is in none of the source ranges. */
  private static Optional<String> refusal(Route route, RequestPath path) {
    return route.filters().sourceRanges().isEmpty()
            || (route.match().isChallenge() && path.isChallenge())
        ? route.closedBy().map(unused -> "503")
        : Optional.of("403");
  }

  private static TestTable randomTable(Random random) {
    TestTable table = TestTable.named(pick(random, NAMESPACES) + "/t" + random.nextInt(3));
    for (int rule = random.nextInt(6); rule >= 0; rule--) {
      String host = pick(random, HOSTS);
      switch (random.nextInt(12)) {
        case 0 -> table.prefix(host, CHALLENGES, pick(random, SERVICES));
        case 1 -> table.tls("secret", host);
        case 2 -> table.closed(host, randomPath(random, false));
        case 3 ->
            pick(random, List.<Consumer<String>>of(table::unserved, table::closingHost))
                .accept(host);
        default ->
            table.route(
                host,
                pick(random, List.of(SEGMENT_TYPES)),
                randomPath(random, false),
                random.nextInt(10) == 0
                    ? null
                    : TestTable.service(pick(random, SERVICES), Protocol.HTTP));
      }
    }
    if (random.nextInt(4) == 0) {
      table.onlyFrom("203.0.113.0/24");
    }
    return random.nextInt(3) == 0 ? table.rewrite(randomPath(random, false)) : table;
  }

  private static String randomPath(Random random, boolean odd) {
    StringBuilder path = new StringBuilder();
    for (int depth = random.nextInt(odd ? 5 : 3); depth > 0; depth--) {
      List<String> choices = random.nextBoolean() ? SEGMENTS.subList(0, 1) : SEGMENTS;
      path.append('/').append(pick(random, odd && random.nextInt(4) == 0 ? ODD_SEGMENTS : choices));
    }
    return path + (path.isEmpty() || random.nextInt(4) == 0 ? "/" : "");
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
