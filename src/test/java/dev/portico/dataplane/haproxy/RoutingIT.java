package dev.portico.dataplane.haproxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.Backend.Protocol;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTableSpec.Match;
import dev.portico.routing.Member;
import dev.portico.routing.Route;
import dev.portico.routing.Router;
import dev.portico.routing.Target;
import dev.portico.routing.UrlPath;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoutingIT {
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
          ".a.test",
          "-.a.test",
          "a.test/a",
          "a.test/a?",
          "a.test:x",
          "[2001:db8::1]:80",
          "!default",
          "a%2Etest");
  private static final List<String> SEGMENTS = List.of("a", "b", "ab", "a;b", "%2F", "$&'", ".a");
  private static final List<String> ODD_SEGMENTS =
      List.of("", ".", "..", "%61", "%2e%2E", "%2f", "A", "...");
  private static final List<String> SERVICES = List.of("s0", "s1", "s2", "s3");

  private Proxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = Proxy.serving(directory, new Settings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void agreesWithTheRouterThroughRandomChanges(long seed) {
    Random random = new Random(seed);
    SERVICES.forEach(name -> proxy.service("shop/" + name));
    Map<ObjectKey, Member> members = new HashMap<>();
    for (int round = 0; round < 60; round++) {
      Table table = randomTable(random);
      if (random.nextInt(4) == 0) {
        members.remove(table.key);
        proxy.remove(table.key.toString());
      } else {
        members.put(table.key, table.member());
        proxy.put(table);
      }
      if (round == 40) {
        // From here on, the changes apply to what was loaded from files.
        proxy.reconfigure(new Settings().withoutAccessLog());
      }
      Router router = Router.merge(members.values(), false);
      for (int request = 0; request < 50; request++) {
        compare(
            router,
            pick(random, HOST_HEADERS),
            randomPath(random, true),
            pick(random, List.of("", "?", "?q=%7e/../%")));
      }
    }
    assertThat(proxy.reloads()).isEqualTo(1);
  }

  @Test
  void whatNothingMatchesGoesToTheDefaultBackendOrGets404() {
    proxy.service("shop/web");
    proxy.service("infra/lost");
    proxy.put(Table.named("shop/web").prefix("shop.test", "/web", "web"));
    assertThat(List.of(proxy.get("shop.test", "/"), proxy.get("other.test", "/")))
        .containsOnly("404");

    proxy.sync(new Settings().defaultBackend("infra", "lost"));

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
        Table.named("a/t").prefix("shop.test", "/a", "first"),
        Table.named("b/t").prefix("shop.test", "/b", "second"));
    assertThat(proxy.get("shop.test", "/b")).isEqualTo("404");

    proxy.sync(new Settings().sharingHosts());

    assertThat(proxy.get("shop.test", "/b")).isEqualTo("second");
  }

  @Test
  void noSpellingSlipsPastAProtectedRoute() {
    proxy.service("shop/web");
    proxy.put(
        Table.named("shop/open")
            .prefix("shop.test", "/", "web")
            .prefix("shop.test", "/public", "web"),
        Table.named("shop/admin").prefix("shop.test", "/admin", "web").onlyFrom("203.0.113.0/24"));

    assertThat(
            List.of(
                "/admin",
                "/a/../admin",
                "//admin",
                "/%61dmin",
                "/./admin/",
                "/public/%2e%2e/admin",
                "/../admin",
                "http://shop.test/admin"))
        .allSatisfy(path -> assertThat(proxy.get("shop.test", path)).as(path).isEqualTo("403"));
    assertThat(List.of("/%%36%31dmin", "/admin#", "admin", "*", "http://other.test/admin"))
        .allSatisfy(path -> assertThat(proxy.get("shop.test", path)).as(path).isEqualTo("400"));
    assertThat(List.of("SHOP.test", "shop.test.", "shop.test:1"))
        .allSatisfy(host -> assertThat(proxy.get(host, "/admin")).as(host).isEqualTo("403"));
    assertThat(proxy.get("shop.test/public", "/admin")).isEqualTo("404");
    assertThat(proxy.get("x?", "http://x?/public")).isEqualTo("400");
    assertThat(proxy.http("shop.test", "/admin").header("Host", "other.test").send().status())
        .isEqualTo(400);
  }

  @Test
  void servesWhatIsWithinTheLimitsAndRefusesWhatIsFarBeyond() {
    proxy.service("shop/web");
    String longest = "/" + ";".repeat(UrlPath.MAX_LENGTH - 1);
    proxy.put(
        Table.named("shop/web")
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
    Optional<Route> route = router.route(host, path + query);
    String expected =
        route
            .map(
                found ->
                    found.target() instanceof Target.Endpoints target
                        ? target.service().name()
                        : "503")
            .orElse("404");
    assertThat(answer.outcome()).as("%s %s by %s", host, path, route).isEqualTo(expected);
    if (answer.status() == 200) {
      String normal = UrlPath.ofRequest(path);
      String rewritten =
          route
              .get()
              .policy()
              .rewritePrefix()
              .map(prefix -> route.get().match().rewrite(normal, prefix))
              .orElse(normal);
      assertThat(answer.receivedTarget()).as("%s by %s", path, route).isEqualTo(rewritten + query);
    }
  }

  private static Table randomTable(Random random) {
    Table table = Table.named("shop/t" + random.nextInt(5));
    for (int rule = random.nextInt(6); rule >= 0; rule--) {
      table.route(
          pick(random, HOSTS),
          pick(random, List.of(Match.values())),
          randomPath(random, false),
          random.nextInt(10) == 0 ? null : Table.service(pick(random, SERVICES), Protocol.HTTP));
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
