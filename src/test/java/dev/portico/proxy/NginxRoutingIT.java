package dev.portico.proxy;

import static dev.portico.proxy.IngressProxy.HOST;
import static dev.portico.proxy.IngressProxy.ingress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.TestIngress;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * ingress-nginx's annotations for paths, redirects and headers, in a class without its defaults.
 */
class NginxRoutingIT {
  @RegisterExtension static final IngressProxy LB = new IngressProxy("");

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      textBlock =
          """
          /foo(/|$)(.*) /$2 /foo/a/b?q=1 /a/b?q=1
          /foo(/|$)(.*) /$2 /foo /
          /foo(/|$)(.*) /$2 /FOO/Bar /Bar
          /foo(/|$)(.*) /v2/$2 /foo/a%20b /v2/a%20b
          /foo(/|$)(.*) /$2 /foobar 404
          /foo(/|$)(.*) /$2 /foo/..%2Fx 400
          /foo/(.*) /$1/$2 /foo/a /a/
          /foo(/.*) $1 /foo/a?q /a?q
          /foo/(.*) /x?name=$1 /foo/a?q=1 /x?name=a&q=1
          /foo/(.*) /x/${1}? /foo/a?q=1 /x/a
          /api / /apiary/x?q /?q
          / / /a/b /a/b
          /.*/api /in /a/b/api/c /in
          """)
  void aRewriteReplacesTheWholePath(String path, String target, String sent, String received) {
    LB.put(ingress("shop", "rewrite-target: " + target).route(HOST, "Prefix", path, "web"));

    HttpAnswer answer = LB.http(sent).send();

    assertThat(answer.status() == 200 ? answer.receivedTarget() : answer.outcome())
        .isEqualTo(received);
    assertThat(LB.reasons("shop")).isEmpty();
  }

  @Test
  void aRewriteToAUrlRedirectsAndThePrefixHeaderMayHaveAGroup() {
    LB.put(
        ingress("away", "rewrite-target: https://new.test/$1").route(HOST, "/old/(.*)", "web"),
        ingress(
                "in",
                "rewrite-target: /$2\n"
                    + "x-forwarded-prefix: /$1\n"
                    + "upstream-vhost: $service_name.$namespace.svc")
            .route(HOST, "/(a|b)/(.*)", "web"));

    HttpAnswer answer = LB.http("/b/c").send();

    assertThat(redirect(LB.http("/old/x?q=1"))).isEqualTo("302 https://new.test/x?q=1");
    assertThat(answer.received("x-forwarded-prefix")).containsExactly("/b");
    assertThat(answer.received("host")).containsExactly("web.shop.svc");
  }

  @Test
  void aPatternThatIgnoresCaseIsNoWayAroundAnotherIngresssProtection() {
    LB.put(
        ingress("open", "use-regex: true").route(HOST, "/api(/|$)(.*)", "web"),
        ingress("admin", "whitelist-source-range: 192.0.2.5").route(HOST, "/api/Admin", "other"),
        ingress("plain", "").route(HOST, "/Docs", "other"));

    assertThat(Stream.of("/API/x", "/api/Admin", "/API/admin/x", "/Docs/A", "/docs").map(LB::get))
        .containsExactly("web", "403", "403", "other", "404");
    assertThat(LB.http("/api/Admin").from("192.0.2.5").send().outcome()).isEqualTo("other");
  }

  @Test
  void hundredsOfPatternsOnOneHostAreNotTriedInTurn() {
    TestIngress ingress = ingress("shop", "rewrite-target: /$2");
    IntStream.range(0, 500).forEach(i -> ingress.route(HOST, "/app" + i + "(/|$)(.*)", "web"));
    LB.put(ingress);

    // Matching 500 patterns against this would be given up.
    assertThat(LB.http("/APP7/" + "x".repeat(2000)).send().receivedTarget()).hasSize(2001);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          permanent-redirect: https://new.test | 301 https://new.test
          permanent-redirect: https://new.test$request_uri;permanent-redirect-code: 308 | 308 https://new.test/a?q=1
          permanent-redirect: https://a.test;temporal-redirect: https://b.test/x | 302 https://b.test/x
          temporal-redirect: https://b.test/x;temporal-redirect-code: 307;whitelist-source-range: 192.0.2.9;force-ssl-redirect: true | 307 https://b.test/x
          force-ssl-redirect: true;ssl-redirect: false | 308 https://shop.test/a?q=1
          permanent-redirect: https://a.test;portico.dev/redirect: https://own.test | 302 https://own.test/a?q=1
          """)
  void redirects(String annotations, String expected) {
    LB.serve(annotations.replace(';', '\n'));

    assertThat(redirect(LB.http("/a?q=1"))).isEqualTo(expected);
  }

  @Test
  void theRootAndTheTwinHostAreRedirected() {
    LB.serve("app-root: /app\nfrom-to-www-redirect: true");

    assertThat(redirect(LB.http("/"))).isEqualTo("302 http://shop.test/app");
    assertThat(LB.get("/x")).isEqualTo("web");
    assertThat(redirect(LB.proxy.http("www." + HOST, "/a?q")))
        .isEqualTo("308 http://shop.test/a?q");

    LB.put(ingress("real", "").route("www." + HOST, "/real", "other"));
    assertThat(Stream.of("/real", "/a").map(path -> LB.proxy.get("www." + HOST, path)))
        .containsExactly("other", "404");
  }

  @Test
  void anAliasGetsEveryIngresssRoutesWithTheirProtectionsUntilItHasItsOwn() {
    LB.serve("server-alias: alias.test, *.more.test");
    LB.put(ingress("admin", "denylist-source-range: 192.0.2.0/24").route(HOST, "/admin", "web"));

    assertThat(
            List.of(
                LB.proxy.get("alias.test", "/"),
                LB.proxy.get("a.more.test", "/"),
                LB.proxy.get("alias.test", "/admin")))
        .containsExactly("web", "web", "403");

    LB.put(ingress("real", "").route("alias.test", "/", "other"));
    assertThat(LB.proxy.get("alias.test", "/admin")).isEqualTo("other");
  }

  @Test
  void corsAnswersAnyOptionsOfAnAllowedOriginBeforeAccessControl() {
    LB.serve(
        """
        enable-cors: true
        cors-allow-origin: https://*.a.test, https://b.test
        cors-allow-methods: GET, PUT
        cors-allow-headers: X-Token
        cors-expose-headers: ETag
        cors-allow-credentials: false
        cors-max-age: 60
        whitelist-source-range: 192.0.2.5
        """);

    HttpAnswer preflight =
        LB.http("/").method("OPTIONS").header("Origin", "https://x.a.test").send();

    assertThat(preflight.status()).isEqualTo(204);
    assertThat(preflight.headers())
        .containsEntry("access-control-allow-origin", "https://x.a.test")
        .containsEntry("access-control-allow-methods", "GET, PUT")
        .containsEntry("access-control-allow-headers", "X-Token")
        .containsEntry("access-control-expose-headers", "ETag")
        .containsEntry("access-control-max-age", "60")
        .doesNotContainKey("access-control-allow-credentials");
    HttpAnswer stranger =
        LB.http("/")
            .method("OPTIONS")
            .from("192.0.2.5")
            .header("Origin", "https://x.y.a.test")
            .send();
    assertThat(stranger.outcome()).isEqualTo("web");
    assertThat(stranger.header("access-control-allow-origin")).isEmpty();

    LB.serve("enable-cors: true");
    assertThat(LB.http("/").send().headers())
        .containsEntry("access-control-allow-origin", "*")
        .containsEntry("access-control-allow-credentials", "true")
        .containsEntry("access-control-max-age", "1728000");
  }

  @Test
  void customHeadersComeFromAConfigMap() {
    LB.configMap("headers", "X-Team: 'a {b} $c'");
    LB.serve("custom-headers: shop/headers");

    assertThat(LB.http("/").send().header("x-team")).isEqualTo("a {b} $c");
  }

  @Test
  void aBodyBeyondTheLimitGets413WhetherOrNotItSaysItsLength() {
    LB.web.scripted(
        request ->
            request
                    .body()
                    .onSuccess(body -> request.response().end(Integer.toString(body.length())))
                != null);
    LB.serve("proxy-body-size: 100K");
    String most = "x".repeat(100 * 1024);

    assertThat(LB.http("/").post(most).send().body()).isEqualTo("102400");
    assertThat(LB.http("/").postChunked(most).send().body()).isEqualTo("102400");
    assertThat(LB.http("/").method("POST").header("Content-Length", "102401").send().status())
        .isEqualTo(413);
    assertThat(LB.http("/").postChunked(most + "x").send().status()).isEqualTo(413);
  }

  @Test
  void theLimitAlsoCountsABodyOverHttp2() throws Exception {
    LB.web.scripted(request -> request.body().onSuccess(body -> request.response().end()) != null);
    LB.put(ingress("shop", "portico.dev/max-body-size: 1Ki").route(null, "/", "web"));
    Vertx vertx = Vertx.vertx();
    try {
      HttpClient client =
          vertx.createHttpClient(
              new HttpClientOptions()
                  .setProtocolVersion(HttpVersion.HTTP_2)
                  .setHttp2ClearTextUpgrade(false));
      IntFunction<Integer> send =
          size ->
              client
                  .request(HttpMethod.PUT, LB.proxy.httpPort, TestProxy.ADDRESS, "/")
                  .compose(
                      request -> {
                        request.setChunked(true).write("x".repeat(size));
                        return request.send();
                      })
                  .toCompletionStage()
                  .toCompletableFuture()
                  .join()
                  .statusCode();

      assertThat(List.of(send.apply(1024), send.apply(1025))).containsExactly(200, 413);
    } finally {
      vertx.close();
    }
  }

  @Test
  void theReadTimeoutLimitsSilence() {
    LB.serve("proxy-read-timeout: 1");

    assertThat(LB.http("/").header(EchoBackend.HOLD_HEADER, "yes").send().status()).isEqualTo(504);
  }

  @Test
  void theFirstHostThatPassesTlsThroughCostsTheOnlyReloadAndRangesStillApply() {
    LB.service("tls", Protocol.HTTPS);
    LB.put(ingress("first", "ssl-passthrough: true").route("first.test", "/", "tls"));
    LB.awaitReload();
    LB.put(
        ingress("second", "ssl-passthrough: true\nwhitelist-source-range: 192.0.2.5")
            .route("second.test", "/", "tls"));
    LB.serve("");

    assertThat(LB.proxy.https("first.test", "/").send().certificate())
        .contains(EchoBackend.KEY_PAIR.certificate());
    assertThat(LB.proxy.https("second.test", "/").from("192.0.2.5").send().outcome())
        .isEqualTo("tls");
    assertThatThrownBy(() -> LB.proxy.https("second.test", "/").from("192.0.2.6").send())
        .isInstanceOf(UncheckedIOException.class);
    assertThat(LB.https("/").from("192.0.2.6").send().received("x-real-ip"))
        .containsExactly("192.0.2.6");
  }

  static String redirect(HttpCall call) {
    HttpAnswer answer = call.send();
    return answer.status() + " " + answer.header("location");
  }

  @Test
  void commonSlipsKeepTheirMeaning() {
    LB.put(
        ingress(
                "shop",
                "use-regex: true\n"
                    + "x-forwarded-prefix: /unused\n"
                    + "enable-cors: true\n"
                    + "cors-allow-origin: https://app.test/")
            .route(HOST, "ImplementationSpecific", "/(?i)api", "web"));

    HttpAnswer answer = LB.http("/API").header("Origin", "https://app.test").send();

    assertThat(answer.header("access-control-allow-origin")).isEqualTo("https://app.test");
    assertThat(answer.received("x-forwarded-prefix")).isEmpty();
    assertThat(LB.reasons("shop"))
        .containsExactlyInAnyOrder("MetOtherwise", "IgnoredByIngressNginx");
  }
}
