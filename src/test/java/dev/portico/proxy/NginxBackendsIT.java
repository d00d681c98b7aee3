package dev.portico.proxy;

import static dev.portico.proxy.IngressProxy.HOST;
import static dev.portico.proxy.IngressProxy.ingress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** ingress-nginx's annotations for protocols, canaries, affinity, mirrors and error pages. */
class NginxBackendsIT {
  @RegisterExtension static final IngressProxy LB = new IngressProxy("");

  @ParameterizedTest
  @CsvSource({"HTTPS,HTTPS,https,HTTP_1_1", "grpc,HTTP,http,HTTP_2", "GRPCS,H2,https,HTTP_2"})
  void theProtocolIsTheAnnotations(
      String annotation, Protocol spoken, String scheme, String version) {
    LB.service("api", spoken);
    LB.put(ingress("shop", "backend-protocol: " + annotation).route(HOST, "/", "api"));

    HttpAnswer answer = LB.http("/").send();

    assertThat(answer.received(":origin")).singleElement().asString().startsWith(scheme + " ");
    assertThat(answer.received(":version")).containsExactly(version);
  }

  @Test
  void autoHttpFollowsTheClient() {
    LB.service("tls", Protocol.HTTPS);
    LB.put(
        ingress("shop", "backend-protocol: AUTO_HTTP")
            .route(HOST, "/tls", "tls")
            .route(HOST, "/", "web"));

    assertThat(List.of(LB.https("/tls").send().outcome(), LB.get("/")))
        .containsExactly("tls", "web");
    assertThat(LB.https("/").send().status()).isEqualTo(503);
  }

  @Test
  void fastCgiGetsItsScriptAndParameters() throws IOException {
    try (FastCgiEcho application = new FastCgiEcho(TestProxy.POD_ADDRESS)) {
      LB.proxy.endpoints(
          "shop/web", Set.of(FakeSources.endpoint(TestProxy.POD_ADDRESS, application.port())));
      LB.configMap("php", "SCRIPT_FILENAME: /srv$fastcgi_script_name");
      LB.serve("backend-protocol: FCGI\nfastcgi-index: index.php\nfastcgi-params-configmap: php");

      HttpAnswer answer = LB.http("/blog/?a=1").header("Proxy", "evil").send();

      assertThat(answer.body().lines())
          .contains(
              "SCRIPT_FILENAME=/srv/blog/index.php",
              "SCRIPT_NAME=/blog/index.php",
              "QUERY_STRING=a=1")
          .noneMatch(line -> line.contains("evil"));
    }
  }

  @Test
  void aBackendIsVerifiedAndShownACertificateThatRenewsLive() {
    LB.service("tls", Protocol.HTTPS)
        .scripted(
            request -> {
              try {
                request
                    .response()
                    .end(
                        ((SNIHostName)
                                    ((ExtendedSSLSession) request.sslSession())
                                        .getRequestedServerNames()
                                        .get(0))
                                .getAsciiName()
                            + " "
                            + request.sslSession().getPeerPrincipal().getName());
              } catch (SSLPeerUnverifiedException e) {
                request.response().end("nobody");
              }
              return true;
            });
    String annotations =
        "backend-protocol: HTTPS\n"
            + "proxy-ssl-secret: shop/upstream\n"
            + "proxy-ssl-verify: on\n"
            + "proxy-ssl-server-name: on\n"
            + "proxy-ssl-name: ";
    for (String name : List.of("first.test", "renewed.test")) {
      TestCertificates.Issued own = TestCertificates.ec(name);
      LB.secret(
          "upstream",
          "ca.crt",
          EchoBackend.KEY_PAIR.certificatePem(),
          "tls.crt",
          own.certificatePem(),
          "tls.key",
          own.keyPem());
      LB.put(ingress("shop", annotations + "backend.test").route(HOST, "/", "tls"));

      await()
          .untilAsserted(
              () -> assertThat(LB.http("/").send().body()).isEqualTo("backend.test CN=" + name));
    }

    // A new process reads the pair from its files.
    LB.put(ingress("through", "ssl-passthrough: true").route("through.test", "/", "other"));
    LB.awaitReload();
    assertThat(LB.http("/").send().body()).endsWith("CN=renewed.test");

    LB.put(ingress("shop", annotations + "wrong.test").route(HOST, "/", "tls"));
    assertThat(LB.get("/")).isEqualTo("503");
  }

  @Test
  void serviceUpstreamSendsToTheClusterIp() {
    EchoBackend mesh = LB.proxy.pod("mesh", "192.0.2.3", Protocol.HTTP);
    LB.put(
        Manifests.parse(
            Service.class,
            "metadata: {namespace: shop, name: web}\n"
                + "spec: {clusterIP: 192.0.2.3, ports: [{port: %d}]}",
            mesh.port()));
    Ingress ingress = ingress("shop", "service-upstream: true").route(HOST, "/", "web").build();
    ingress
        .getSpec()
        .getRules()
        .get(0)
        .getHttp()
        .getPaths()
        .get(0)
        .getBackend()
        .getService()
        .getPort()
        .setNumber(mesh.port());
    LB.put(ingress);

    assertThat(LB.get("/")).isEqualTo("mesh");
  }

  @Test
  void aCanaryGoesByHeaderThenCookieThenWeightUnderTheMainIngresssSettings() {
    canary(
        "canary-by-header: X-Canary\n"
            + "canary-by-cookie: beta\n"
            + "canary-weight: 50\n"
            + "canary-weight-total: 200");
    assertThat(LB.get("/api/x")).isEqualTo("404");
    LB.put(
        ingress("main", "rewrite-target: /$2\ndenylist-source-range: 192.0.2.6")
            .route(HOST, "/api(/|$)(.*)", "web"));

    HttpAnswer chosen =
        LB.http("/api/x").header("X-Canary", "always").header("Cookie", "beta=never").send();

    assertThat(chosen.outcome() + chosen.receivedTarget()).isEqualTo("other/x");
    assertThat(LB.reasons("canary")).isEmpty();
    assertThat(LB.http("/api").header("X-Canary", "always").from("192.0.2.6").send().status())
        .isEqualTo(403);
    assertThat(
            outcomes(
                LB.http("/api").header("X-Canary", "never").header("Cookie", "beta=always"), 30))
        .containsOnlyKeys("web");
    assertThat(
            outcomes(
                LB.http("/api").header("X-Canary", "else").header("Cookie", "beta=always"), 30))
        .containsOnlyKeys("other");
    assertThat(outcomes(LB.http("/api"), 400).get("other")).isBetween(50L, 150L);

    LB.proxy.endpoints("shop/other");
    assertThat(LB.http("/api").header("X-Canary", "always").send().outcome()).isEqualTo("web");
  }

  @ParameterizedTest
  @CsvSource({
    "canary-by-header-value: v2.0,v2.0,v2x0",
    "canary-by-header-pattern: e.a,beta,always"
  })
  void aCanarysHeaderMayHaveAValueOrAPattern(String annotation, String taken, String left) {
    LB.put(ingress("main", "use-regex: true").route(HOST, "/api(/|$)(.*)", "web"));
    canary("canary-by-header: X-Canary\n" + annotation);

    assertThat(
            Stream.of(taken, left)
                .map(value -> LB.http("/api").header("X-Canary", value).send().outcome()))
        .containsExactly("other", "web");
  }

  @Test
  void aSessionStaysWithItsPodAndWithTheCanary() {
    LB.proxy.endpoints(
        "shop/web", LB.web, LB.proxy.pod("second", TestProxy.POD_ADDRESS, Protocol.HTTP));
    LB.put(
        ingress("main", "affinity: cookie\nuse-regex: true").route(HOST, "/api(/|$)(.*)", "web"));
    canary("canary-weight: 40");
    Map<String, String> cookies = new HashMap<>();
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              HttpAnswer answer = LB.http("/api").send();
              cookies.put(answer.outcome(), answer.header("set-cookie"));
              return cookies.size() == 3;
            });

    cookies.forEach(
        (pod, cookie) -> {
          assertThat(cookie).matches("INGRESSCOOKIE=[^;]+; Path=/; HttpOnly");
          assertThat(
                  outcomes(LB.http("/api").header("Cookie", "a=b; " + cookie.split(";", 2)[0]), 20))
              .containsOnlyKeys(pod);
        });

    canary("canary-weight: 0\naffinity-canary-behavior: legacy");
    assertThat(outcomes(LB.http("/api").header("Cookie", cookies.get("other").split(";", 2)[0]), 5))
        .doesNotContainKey("other");
  }

  @Test
  void theSessionCookieHasItsAttributes() {
    LB.put(
        ingress("shop", "affinity: cookie\nsession-cookie-name: route")
            .route(HOST, "/cart", "web"));
    assertThat(LB.https("/cart").send().header("set-cookie"))
        .matches("route=\\w+; Path=/cart; HttpOnly; Secure");

    LB.serve(
        """
        affinity: cookie
        session-cookie-path: /x
        session-cookie-domain: shop.test
        session-cookie-max-age: 60
        session-cookie-expires: 60
        session-cookie-samesite: None
        session-cookie-secure: true
        """);
    assertThat(LB.http("/").send().header("set-cookie"))
        .matches(
            "INGRESSCOOKIE=\\w+; Path=/x; Domain=shop.test; Expires=.* GMT; Max-Age=60;"
                + " SameSite=None; HttpOnly; Secure");
  }

  @Test
  void aHashOfVariablesChoosesThePod() {
    LB.proxy.endpoints(
        "shop/web",
        LB.web,
        LB.proxy.pod("second", TestProxy.POD_ADDRESS, Protocol.HTTP),
        LB.proxy.pod("third", TestProxy.POD_ADDRESS, Protocol.HTTP));
    LB.serve("upstream-hash-by: $host-$arg_User");

    List<Map<String, Long>> byUser =
        IntStream.range(0, 30).mapToObj(user -> outcomes(LB.http("/?user=" + user), 4)).toList();

    assertThat(byUser).allSatisfy(pods -> assertThat(pods).hasSize(1));
    assertThat(Set.copyOf(byUser)).hasSizeGreaterThan(1);
  }

  @Test
  void aMirrorGetsACopyAndNothingWaitsForIt() {
    Queue<String> copies = new ConcurrentLinkedQueue<>();
    LB.other.scripted(
        request ->
            request
                    .body()
                    .onSuccess(
                        body ->
                            copies.add(
                                request.method()
                                    + " "
                                    + request.getHeader("host")
                                    + request.uri()
                                    + " "
                                    + body))
                != null);
    LB.serve(
        "mirror-target: http://other.shop.svc.cluster.local/copy$request_uri\n"
            + "mirror-host: shadow.test\n"
            + "rewrite-target: /x");

    assertThat(LB.http("/a?q").post("hello").send().outcome()).isEqualTo("web");
    await()
        .untilAsserted(() -> assertThat(copies).containsExactly("POST shadow.test/copy/a?q hello"));

    LB.serve("mirror-target: http://other$request_uri\nmirror-request-body: off");
    assertThat(LB.http("/b").post("hello").send().outcome()).isEqualTo("web");
    await().untilAsserted(() -> assertThat(copies).contains("POST other/b "));
  }

  @Test
  void theDefaultBackendAnswersWhileThereIsNoEndpoint() {
    LB.serve("default-backend: other");
    assertThat(LB.get("/a")).isEqualTo("web");
    LB.proxy.endpoints("shop/web");

    HttpAnswer answer = LB.http("/a").send();

    assertThat(
            answer.outcome()
                + answer.receivedTarget()
                + answer.received("x-code")
                + answer.received("x-service-name"))
        .isEqualTo("other/a[503][web]");
  }

  @Test
  void listedStatusesAreFetchedAgainWhoeverMadeThem() {
    LB.web.scripted(
        request ->
            request.path().matches("/\\d+")
                && request
                        .response()
                        .setStatusCode(Integer.parseInt(request.path().substring(1)))
                        .putHeader("x-own", "1")
                        .end("own")
                    != null);
    LB.other.scripted(
        request ->
            request.response().setStatusCode(Integer.parseInt(request.getHeader("x-code")))
                == null);
    LB.serve(
        "default-backend: other\n"
            + "custom-http-errors: 403,404,502\n"
            + "whitelist-source-range: 192.0.2.1\n"
            + "portico.dev/response-headers: set X-Mark: 1");

    HttpAnswer page =
        LB.http("/404?q").header("Accept", "application/json").header("X-Code", "200").send();

    assertThat(
            page.status()
                + page.outcome()
                + page.receivedTarget()
                + page.header("x-mark")
                + page.header("x-own"))
        .isEqualTo("404other/1");
    assertThat(
            Stream.of(
                    "x-code",
                    "x-format",
                    "x-original-uri",
                    "x-namespace",
                    "x-ingress-name",
                    "x-service-name",
                    "x-service-port")
                .flatMap(name -> page.received(name).stream()))
        .containsExactly("404", "application/json", "/404?q", "shop", "shop", "web", "80");
    assertThat(LB.http("/500").send().body()).isEqualTo("own");
    assertThat(LB.http("/").from("192.0.2.6").send().received("x-code")).containsExactly("403");

    LB.web.scripted(request -> request.connection().close() != null);
    assertThat(LB.http("/").send().received("x-code")).containsExactly("502");

    LB.proxy.endpoints("shop/other");
    assertThat(LB.get("/")).isEqualTo("502");
  }

  @Test
  void aRouteWithPagesKeepsItsTimeoutAndItsAffinityAndHttp2GetsThePageWhole() throws Exception {
    LB.put(
        ingress(
                "shop",
                "default-backend: other\n"
                    + "custom-http-errors: 504\n"
                    + "proxy-read-timeout: 1\n"
                    + "affinity: cookie")
            .route(null, "/", "web"));
    LB.web.scripted(request -> request.path().equals("/silent"));

    assertThat(LB.http("/").send().header("set-cookie"))
        .matches("INGRESSCOOKIE=\\w+; Path=/; HttpOnly");
    try (SlowHttp2Client client = new SlowHttp2Client(TestProxy.ADDRESS, LB.proxy.httpPort)) {
      client.get(HOST, "/silent");
      assertThat(client.body()).endsWith("x-code: 504\n");
    }
  }

  private static void canary(String annotations) {
    LB.put(ingress("canary", "canary: true\n" + annotations).route(HOST, "/api(/|$)(.*)", "other"));
  }

  private static Map<String, Long> outcomes(HttpCall call, int count) {
    try (HttpLink link = call.connect()) {
      return IntStream.range(0, count)
          .mapToObj(i -> link.send(call).outcome())
          .collect(Collectors.groupingBy(pod -> pod, Collectors.counting()));
    }
  }
}
