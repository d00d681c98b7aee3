package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.BackendSettings.Affinity;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.BackendSettings.Traffic;
import dev.portico.api.HealthCheck;
import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.RouteFilters;
import dev.portico.testing.Cluster;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a BackendConfig or a FrontendConfig can ask of HAProxy. */
class ProfilesIT {
  private static final String HOST = "shop.test";

  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @Test
  void setsHeadersToTheLetterAndOnlyForTheirBackend() {
    String printable =
        IntStream.rangeClosed('!', '~')
            .mapToObj(Character::toString)
            .collect(Collectors.joining("", "%[src]  $HOME ", ""));
    proxy.service("shop/web");
    proxy.service("shop/other");
    List<Header> headers =
        List.of(
            new Header("X-Text", printable.replace("{", "{{").replace("}", "}}")),
            new Header("X-Empty", "{client_city}"),
            new Header(
                "X-Client",
                Stream.of(
                        "client_encrypted",
                        "client_ip_address",
                        "client_port",
                        "client_protocol",
                        "tls_sni_hostname",
                        "tls_version")
                    .map(name -> "{" + name + "}")
                    .collect(Collectors.joining(","))));
    proxy.put(
        shop(Protocol.HTTP, new Traffic(null, null, null, headers, headers), null)
            .prefix(HOST, "/other", "other"));

    HttpAnswer answer =
        proxy
            .https(HOST, "/")
            .from("192.0.2.5")
            .header("X-Text", "forged")
            .header("X-Empty", "forged")
            .send();

    assertThat(answer.received("x-text")).containsExactly(printable);
    assertThat(answer.received("x-empty")).containsExactly("");
    assertThat(answer.header("x-text")).isEqualTo(printable);
    assertThat(List.of(answer.header("x-client"), answer.received("x-client").get(0)))
        .allMatch(
            value -> value.matches("true,192\\.0\\.2\\.5,\\d+,HTTP/1\\.1,shop\\.test,TLSv1\\.3"),
            answer.header("x-client"));
    assertThat(proxy.http(HOST, "/").send().header("x-client"))
        .startsWith("false,")
        .endsWith("HTTP/1.1,,");
    assertThat(proxy.http(HOST, "/other").send().received("x-text")).isEmpty();
  }

  @Test
  void takesTheMostHeadersThatTheLimitsAllow() {
    proxy.service("shop/web");
    int room = CustomHeader.MAX_HAPROXY_LENGTH - 1;
    List<Header> empty =
        IntStream.range(0, CustomHeader.MAX_COUNT).mapToObj(i -> new Header("if" + i, "")).toList();
    proxy.put(
        shop(
            Protocol.HTTP,
            new Traffic(null, null, null, empty, List.of(new Header("A", "{{".repeat(room)))),
            null));

    // The echo is larger than HAProxy's buffer leaves free.
    HttpAnswer answer = proxy.http(HOST, "/").header("Large", "a".repeat(23_000)).send();

    assertThat(answer.header("a")).isEqualTo("{".repeat(room));
    assertThat(answer.received("if15")).containsExactly("");
  }

  @Test
  void aTimeoutAndARedirectCodeApplyLive() {
    proxy.service("shop/web");
    for (int code : RouteFilters.REDIRECT_CODES) {
      proxy.put(
          shop(Protocol.HTTP, new Traffic(1, null, null, null, null), null)
              .plainHttp(PlainHttp.REDIRECT)
              .redirectCode(code)
              .timeouts(3_600_000, null));
      HttpAnswer answer = proxy.http(HOST, "/a?b").send();
      assertThat(answer.status()).isEqualTo(code);
      assertThat(answer.header("location")).isEqualTo("https://shop.test/a?b");
    }

    assertThat(proxy.https(HOST, "/").header(EchoBackend.HOLD_HEADER, "1").send().status())
        .isEqualTo(504);
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void cutsARequestThatOutlastsTheDrainingTime() throws Exception {
    EchoBackend leaving = proxy.service("shop/web");
    proxy.put(shop(Protocol.HTTP, new Traffic(null, 1, null, null, null), null));
    CompletableFuture<String> held =
        CompletableFuture.supplyAsync(
            () -> proxy.http(HOST, "/").header(EchoBackend.HOLD_HEADER, "1").send().outcome());
    Cluster.eventually(() -> assertThat(leaving.heldRequests()).isOne());

    long removed = System.nanoTime();
    proxy.endpoints("shop/web", pod("next", Protocol.HTTP));

    assertThat(held.exceptionally(cut -> "cut").get(8, TimeUnit.SECONDS)).isIn("cut", "502", "503");
    assertThat(Duration.ofNanos(System.nanoTime() - removed))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
    assertThat(proxy.get(HOST, "/")).isEqualTo("next");
    assertThat(proxy.reloads()).isZero();
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP", "H2C"})
  void aCookieKeepsAClientWithItsEndpoint(Protocol protocol) {
    EchoBackend first = pod("first", protocol);
    proxy.endpoints("shop/web", first);
    proxy.put(shop(protocol, sticky(AffinityType.COOKIE), null));
    String toFirst = proxy.http(HOST, "/").send().header("set-cookie");
    assertThat(toFirst).matches("portico-\\w+=\\w+; path=/; HttpOnly; Max-Age=50");

    proxy.endpoints("shop/web", first, pod("second", protocol));
    String toSecond =
        Stream.generate(() -> proxy.http(HOST, "/").send())
            .limit(4)
            .filter(answer -> answer.outcome().equals("second"))
            .findFirst()
            .orElseThrow()
            .header("set-cookie");

    assertThat(outcomes(() -> withCookie(toFirst))).containsExactly("first");
    assertThat(outcomes(() -> withCookie(toSecond))).containsExactly("second");
    proxy.endpoints("shop/web", first);
    assertThat(outcomes(() -> withCookie(toSecond))).containsExactly("first");
    assertThat(proxy.reloads()).isZero();
  }

  @ParameterizedTest
  @EnumSource(names = {"HTTP", "H2C"})
  void anAddressLeadsToOneEndpointInWhateverOrderTheyCame(Protocol protocol) {
    EchoBackend[] pods =
        IntStream.range(0, 4).mapToObj(i -> pod("pod-" + i, protocol)).toArray(EchoBackend[]::new);
    proxy.endpoints("shop/web", pods[3]);
    proxy.put(shop(protocol, sticky(AffinityType.CLIENT_IP), null));
    proxy.endpoints("shop/web", pods[3], pods[2]).endpoints("shop/web", pods);
    List<String> chosen = choices();
    assertThat(Set.copyOf(chosen)).hasSizeGreaterThan(1).doesNotContain("503");
    assertThat(choices()).isEqualTo(chosen);
    assertThat(proxy.reloads()).isZero();

    // As another pod of the load balancer would, which meets the endpoints all at once.
    proxy.stop();
    proxy.start().sync(new TestSettings(), shop(protocol, sticky(AffinityType.CLIENT_IP), null));
    assertThat(choices()).isEqualTo(chosen);
  }

  @ParameterizedTest
  @CsvSource({"HTTP, HTTP", "HTTPS, HTTPS", "H2, HTTP2", "H2C, TCP"})
  void checksTakeAnEndpointOutThatStopsAnswering(Protocol protocol, HealthCheck.Type type) {
    EchoBackend first = pod("first", protocol);
    proxy.endpoints("shop/web", first);
    proxy.put(shop(protocol, Traffic.DEFAULT, check(type, null)));
    EchoBackend second =
        EchoBackend.start("second", TestProxy.POD_ADDRESS, Processes.freePort(), protocol);
    proxy.endpoints("shop/web", first, second);
    // HTTP/2 over TLS has a second backend, for gRPC.
    Cluster.eventually(() -> assertThat(passing()).isEqualTo(protocol == Protocol.H2 ? 4 : 2));
    assertThat(outcomes(() -> proxy.http(HOST, "/"))).containsExactly("first", "second");

    second.close();

    Cluster.eventually(
        () -> assertThat(proxy.ask("show stat")).containsPattern("(?m)^b\\d+,s1,.*,DOWN,"));
    assertThat(proxy.reloads()).isOne();
  }

  @Test
  void checksFitTheFileLimitFromTheStartAndAsTheyGrow() {
    proxy.stop();
    proxy.limitFiles(4096).start().sync(new TestSettings());
    proxy.service("shop/other");
    proxy.put(
        TestTable.named("shop/other")
            .route("other.test", PathType.PREFIX, "/", TestTable.service("other", Protocol.HTTP)));

    setClosedEndpoints(200);
    proxy.put(
        shop(
            Protocol.HTTP,
            Traffic.DEFAULT,
            new HealthCheck(
                HealthCheck.Source.BACKEND_CONFIG,
                new HealthCheck.Request(HealthCheck.Type.TCP, null, null, null, null),
                60,
                1,
                1,
                1,
                null,
                null)));
    Cluster.eventually(() -> assertThat(proxy.reloads()).isOne());
    assertFilesHold(200);
    setClosedEndpoints(300);
    assertFilesHold(300);
    assertThat(proxy.reloads()).isOne();

    setClosedEndpoints(1000);
    Cluster.eventually(() -> assertThat(proxy.reloads()).isEqualTo(2));
    assertFilesHold(1000);

    // More checks than files.
    setClosedEndpoints(4200);
    Cluster.eventually(() -> assertThat(proxy.reloads()).isEqualTo(3));
    Cluster.steadily(Duration.ofSeconds(1), () -> assertThat(proxy.reloads()).isEqualTo(3));
    assertThat(info("Maxconn")).isGreaterThan(900);
    assertThat(proxy.get("other.test", "/")).isEqualTo("other");
  }

  private void setClosedEndpoints(int count) {
    proxy.endpoints(
        "shop/web",
        IntStream.rangeClosed(1, count)
            .mapToObj(port -> FakeSources.endpoint(TestProxy.POD_ADDRESS, port))
            .collect(Collectors.toSet()));
  }

  private void assertFilesHold(int checks) {
    assertThat(info("Maxsock")).isBetween(2 * info("Maxconn") + checks, 4096);
    assertThat(proxy.report().error()).isNull();
  }

  private int info(String name) {
    return Integer.parseInt(
        proxy.ask("show info").replaceFirst("(?s).*\n" + name + ": (\\d+).*", "$1"));
  }

  @Test
  void aCheckOnAnotherPortDecidesByItsStatus() throws IOException {
    AtomicInteger status = new AtomicInteger(200);
    com.sun.net.httpserver.HttpServer health =
        com.sun.net.httpserver.HttpServer.create(
            new InetSocketAddress(TestProxy.POD_ADDRESS, Processes.freePort()), 0);
    health.createContext(
        "/up",
        exchange -> {
          exchange.sendResponseHeaders(status.get(), -1);
          exchange.close();
        });
    health.start();
    try {
      proxy.service("shop/web");
      proxy.put(
          shop(
              Protocol.HTTP,
              Traffic.DEFAULT,
              check(HealthCheck.Type.HTTP, health.getAddress().getPort())));
      Cluster.eventually(() -> assertThat(passing()).isOne());

      status.set(302);
      Cluster.eventually(() -> assertThat(proxy.get(HOST, "/")).isEqualTo("503"));
      status.set(200);
      Cluster.eventually(() -> assertThat(proxy.get(HOST, "/")).isEqualTo("web"));
    } finally {
      health.stop(0);
    }
  }

  @Test
  void givingUpSettingsNeedsNoReloadAndMalformedOnesCloseOnlyTheirRoute() {
    proxy.service("shop/web");
    proxy.put(shop(Protocol.HTTP, sticky(AffinityType.COOKIE), null));
    proxy.put(shop(Protocol.HTTP, Traffic.DEFAULT, null));
    assertThat(proxy.http(HOST, "/").send().header("set-cookie")).isEmpty();
    Cluster.eventually(
        () ->
            assertThat(proxy.ask("show stat"))
                .doesNotContainPattern("(?m)^[^,]*cookie[^,]*,s\\d+,"));

    proxy.service("shop/other");
    proxy.put(
        shop(
                Protocol.HTTP,
                new Traffic(null, null, null, List.of(new Header("A", "b\nc")), null),
                null)
            .prefix(HOST, "/other", "other"));

    assertThat(proxy.get(HOST, "/")).isEqualTo("503");
    assertThat(proxy.get(HOST, "/other")).isEqualTo("other");
    assertThat(proxy.reloads()).isZero();
  }

  private long passing() {
    return proxy
        .ask("show stat")
        .lines()
        .filter(line -> line.matches("b\\d+,s\\d+,.*,UP,.*L[47]OK.*"))
        .count();
  }

  private List<String> choices() {
    return IntStream.range(10, 40)
        .mapToObj(client -> proxy.http(HOST, "/").from("127.0.0." + client).send().outcome())
        .toList();
  }

  private HttpCall withCookie(String setCookie) {
    return proxy.http(HOST, "/").header("Cookie", setCookie.substring(0, setCookie.indexOf(';')));
  }

  private EchoBackend pod(String name, Protocol protocol) {
    return proxy.pod(name, TestProxy.POD_ADDRESS, protocol);
  }

  private static List<String> outcomes(Supplier<HttpCall> call) {
    return Stream.generate(call)
        .limit(6)
        .map(each -> each.send().outcome())
        .distinct()
        .sorted()
        .toList();
  }

  private static Traffic sticky(AffinityType type) {
    return new Traffic(null, null, new Affinity(type, 50), null, null);
  }

  private static HealthCheck check(HealthCheck.Type type, Integer port) {
    return new HealthCheck(
        HealthCheck.Source.BACKEND_CONFIG,
        new HealthCheck.Request(type, port, "/up?a=%20&b", null, null),
        1,
        1,
        1,
        1,
        null,
        null);
  }

  private static TestTable shop(Protocol protocol, Traffic traffic, HealthCheck check) {
    return TestTable.named("shop/shop")
        .route(HOST, PathType.PREFIX, "/", TestTable.service("web", protocol))
        .settings("web", traffic, check);
  }
}
