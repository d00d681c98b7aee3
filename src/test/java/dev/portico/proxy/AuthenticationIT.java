package dev.portico.proxy;

import static dev.portico.proxy.IngressProxy.HOST;
import static dev.portico.proxy.IngressProxy.ingress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Passwords, auth services and limits, in both dialects. */
class AuthenticationIT {
  @RegisterExtension static final IngressProxy LB = new IngressProxy("");

  private static final String BASIC = "auth-type: basic\nauth-secret: users\n";
  private static final String EXTERNAL = "auth-url: http://other.shop.svc.cluster.local/check\n";

  /** The hashes are from OpenSSL, libxcrypt and Python. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "$apr1$YdWtToKm$JGmIiIb3GsoGWXnpkU0KY0",
        "$1$oqlKhKJv$HhExjLd19wDtRyr.JeuNK1",
        "$5$VqD5mohevmpp1DNB$zGReCJGDPlm12VX9fi2kHE.m7Dd0TnOGyC9JKBUt1c9",
        "$6$Een9yLhyWwL97Zhg$JuNBPtrpWDZ7dJYK8Wgvgr/f2stJcts2LVI72v4n/Lpqsq1FNFOYLUqN9I2gPLKwonLsg5FvVd6Y1BQXzI9/R/",
        "$2y$05$abcdefghijklmnopqrstuudtY5L58DJw/vZi5DBaPop8khzotnulK",
        "ab6UI07vWajEg",
        "{SHA}bGkQtTTkOUsshX+8+f+zizTHrUw=",
        "{SSHA}B2T0gAODExABntaLl3hX0BrLxWRzYWx0",
        "{PLAIN}pä:ss"
      })
  void eachKindOfHashIsChecked(String hash) {
    LB.secret("users", "auth", "\uFEFF# staff\r\njörg:" + hash + "\r\n");
    LB.serve(BASIC + "auth-realm: Staff \"only\"");

    HttpAnswer admitted = LB.http("/").password("jörg", "pä:ss").send();
    HttpAnswer refused = LB.http("/").password("jörg", "pä:sz").send();

    assertThat(admitted.outcome()).isEqualTo("web");
    assertThat(admitted.received("authorization")).isEmpty();
    assertThat(refused.status() + " " + refused.header("www-authenticate"))
        .isEqualTo("401 Basic realm=\"Staff \\\"only\\\"\"");
  }

  @Test
  void nothingButTheRightPasswordGetsInAndAChangeCounts() {
    LB.secret("users", "ann", "{PLAIN}one\n");
    LB.serve(BASIC + "auth-secret-type: auth-map");

    assertThat(
            Stream.of("Basic", "Basic !", "Basic YW5u", "Bearer YW5uOm9uZQ==", "Basic Ym9iOm9uZQ==")
                .map(value -> LB.http("/").header("Authorization", value).send().status()))
        .containsOnly(401);
    assertThat(LB.http("/").password("ann", "one").send().outcome()).isEqualTo("web");

    LB.secret("users", "ann", "{PLAIN}two");
    await()
        .untilAsserted(
            () -> assertThat(LB.http("/").password("ann", "one").send().status()).isEqualTo(401));

    LB.proxy.passwords(
        StoredNames.passwordsCopy(new ObjectKey("shop", "users"), true), Optional.empty());
    assertThat(LB.http("/").password("ann", "two").send().status()).isEqualTo(503);
  }

  @Test
  void withoutItsSecretOrItsVerifierARouteIsClosed() throws IOException {
    LB.serve("portico.dev/basic-auth-secret: users");
    assertThat(LB.get("/")).isEqualTo("503");

    LB.secret("users", "auth", "cy:{PLAIN}one");
    assertThat(LB.get("/")).isEqualTo("401");
    Path socket = LB.proxy.state.resolve("run/verifier");
    Path away = Files.move(socket, socket.resolveSibling("away"));
    int status = LB.http("/").password("cy", "one").send().status();
    Files.move(away, socket);

    assertThat(status).isEqualTo(503);
    assertThat(LB.http("/").password("cy", "one").send().outcome()).isEqualTo("web");
  }

  @Test
  void anotherReadingOfThePathNeedsThePasswordAndAChallengeDoesNot() {
    LB.secret("users", "auth", "ann:{PLAIN}one");
    LB.serve("");
    LB.put(
        ingress("admin", BASIC)
            .route(HOST, "/admin", "web")
            .route(HOST, "/.well-known/acme-challenge/t", "other"));

    assertThat(
            Stream.of(
                    "/admin",
                    "/admin%2Fx",
                    "/admin;a/x",
                    "/x/..%2Fadmin",
                    "//admin",
                    "/%61dmin",
                    "/.well-known/acme-challenge/t/..%2F..%2F..%2Fadmin")
                .map(LB::get))
        .containsOnly("401");
    assertThat(LB.http("/admin%2Fx").password("ann", "one").send().outcome()).isEqualTo("web");
    assertThat(Stream.of("/other%2Fx", "/.well-known/acme-challenge/t").map(LB::get))
        .containsExactly("web", "other");
  }

  @Test
  void anAuthServiceGetsTheRequestAndItsHeadersCannotBeForged() {
    AtomicReference<HttpServerRequest> seen = new AtomicReference<>();
    LB.other.scripted(
        request -> {
          seen.set(request);
          request
              .response()
              .putHeader("X-User", "ann")
              .putHeader("X-Other", "1")
              .putHeader("Set-Cookie", "s=1")
              .end("ok");
          return true;
        });
    LB.configMap("extra", "X-Where: $host");
    LB.serve(EXTERNAL + "auth-response-headers: X-User, X-Role\nauth-proxy-set-headers: extra");

    HttpAnswer answer =
        LB.http("/a?q=1")
            .post("body")
            .from("192.0.2.5")
            .header("Cookie", "s=0")
            .header("X-User", "root")
            .header("X-Role", "root")
            .header("X_Role", "root")
            .header("X-Original-URL", "forged")
            .header("X-Portico-To", "self")
            .send();

    assertThat(answer.received("x-user")).containsExactly("ann");
    assertThat(answer.body()).doesNotContain("root", "x-other");
    assertThat(answer.header("set-cookie")).isEqualTo("s=1");
    assertThat(seen.get().method() + " " + seen.get().uri()).isEqualTo("GET /check");
    assertThat(
            Stream.of(
                    "host",
                    "cookie",
                    "x-original-url",
                    "x-original-method",
                    "x-auth-request-redirect",
                    "x-real-ip",
                    "x-forwarded-for",
                    "x-where")
                .flatMap(name -> seen.get().headers().getAll(name).stream()))
        .containsExactly(
            "other.shop.svc.cluster.local",
            "s=0",
            "http://shop.test/a?q=1",
            "POST",
            "/a?q=1",
            "192.0.2.5",
            "192.0.2.5",
            HOST);
    assertThat(seen.get().headers().names())
        .contains("x-request-id", "x-sent-from")
        .doesNotContain("x-forwarded-proto", "x-user", "x-portico-to", "content-length");

    LB.serve(EXTERNAL + "auth-method: HEAD\nauth-request-redirect: /home");
    assertThat(LB.get("/b")).isEqualTo("web");
    assertThat(
            seen.get().method()
                + seen.get().getHeader("x-original-uri")
                + seen.get().getHeader("x-auth-request-redirect"))
        .isEqualTo("HEAD/b/home");
  }

  @ParameterizedTest
  @CsvSource({"204,web", "401,401", "403,403", "302,500", "404,500", "503,500"})
  void onlyASuccessAdmits(int status, String outcome) {
    LB.other.scripted(
        request ->
            request
                    .response()
                    .setStatusCode(status)
                    .putHeader("Set-Cookie", "s=1")
                    .putHeader("WWW-Authenticate", "Bearer")
                    .setChunked(true)
                    .end("x".repeat(status * 20))
                != null);
    LB.serve(EXTERNAL);

    HttpAnswer answer = LB.http("/").send();

    assertThat(answer.outcome()).isEqualTo(outcome);
    assertThat(answer.header("set-cookie")).isEqualTo(status == 204 ? "s=1" : "");
    assertThat(answer.header("www-authenticate")).isEqualTo(status == 401 ? "Bearer" : "");
  }

  @Test
  void anAuthServiceOnTheIngresssOwnHostIsReachedWithoutDnsAndSendsClientsToSignIn() {
    LB.other.scripted(
        request ->
            request
                    .response()
                    .setStatusCode(
                        "s=1".equals(request.getHeader("cookie"))
                                && "https".equals(request.getHeader("x-forwarded-proto"))
                            ? 202
                            : 401)
                    .putHeader("Set-Cookie", "try=1")
                    .end()
                != null);
    LB.serve(
        "auth-url: https://$host/oauth2/auth\n"
            + "auth-signin: https://$host/oauth2/start\n"
            + "auth-signin-redirect-param: back\n"
            + "auth-always-set-cookie: true");
    // The URL leads to the protected route itself.
    assertThat(LB.get("/")).isEqualTo("500");
    LB.put(ingress("oauth", "").route(HOST, "/oauth2", "other"));

    HttpAnswer stranger = LB.http("/a?q=1&r").send();

    assertThat(
            stranger.status()
                + " "
                + stranger.header("location")
                + " "
                + stranger.header("set-cookie"))
        .isEqualTo(
            "302 https://shop.test/oauth2/start?back=http://shop.test%2Fa%3Fq%3D1%26r try=1");
    assertThat(LB.http("/a").header("Cookie", "s=1").send().outcome()).isEqualTo("web");
  }

  @Test
  void anAuthServiceThatIsGoneAdmitsNobodyAndItsConnectionsAreKept() {
    LB.serve(
        "portico.dev/auth-url: http://other/check\nportico.dev/auth-response-headers: X-Backend");
    try (HttpLink link = LB.http("/").connect()) {
      assertThat(
              IntStream.range(0, 50).mapToObj(i -> link.send(LB.http("/")).received("x-backend")))
          .containsOnly(List.of("other"));
    }
    assertThat(LB.other.connections()).isLessThan(10);

    LB.proxy.endpoints("shop/other");
    assertThat(LB.get("/")).isEqualTo("500");
  }

  @Test
  @Tag("slow")
  void aSilentAuthServiceAdmitsNobody() {
    LB.serve(EXTERNAL);

    assertThat(LB.http("/").header(EchoBackend.HOLD_HEADER, "1").send().status()).isEqualTo(500);
  }

  @Test
  void clientsThatLeaveWhileTheAuthServiceThinksHarmNobody() {
    LB.serve(EXTERNAL + "portico.dev/response-headers: set X-Mark: 1");
    List<HttpLink> links = IntStream.range(0, 40).mapToObj(i -> LB.http("/").connect()).toList();
    links.forEach(link -> link.write(LB.http("/").header(EchoBackend.HOLD_HEADER, "1").toString()));
    await().until(() -> LB.other.heldRequests() == links.size());

    links.forEach(HttpLink::close);
    assertThat(LB.get("/")).isEqualTo("web");
    LB.other.release();

    assertThat(IntStream.range(0, 20).mapToObj(i -> LB.get("/"))).containsOnly("web");
    assertThat(LB.web.heldRequests()).isZero();
  }

  @Test
  void withSatisfyAnyOneCheckIsEnoughButADeniedRangeStaysOut() {
    LB.secret("users", "auth", "ann:{PLAIN}one");
    LB.other.scripted(
        request ->
            request
                    .response()
                    .setStatusCode(request.headers().contains("x-token") ? 200 : 403)
                    .end()
                != null);
    String all =
        BASIC
            + EXTERNAL
            + "auth-response-headers: X-User\n"
            + "allowlist-source-range: 192.0.2.4/30\n"
            + "denylist-source-range: 192.0.2.7\n";
    Supplier<Stream<String>> outcomes =
        () ->
            Stream.of(
                    LB.http("/"),
                    LB.http("/").from("192.0.2.5"),
                    LB.http("/").password("ann", "one"),
                    LB.http("/").header("X-Token", "1"),
                    LB.http("/").from("192.0.2.7").password("ann", "one"),
                    LB.http("/").from("192.0.2.5").password("ann", "one"),
                    LB.http("/").from("192.0.2.5").password("ann", "one").header("X-Token", "1"))
                .map(call -> call.send().outcome());

    LB.serve(all);
    assertThat(outcomes.get()).containsExactly("403", "401", "403", "403", "403", "403", "web");

    LB.serve(all + "satisfy: any");
    assertThat(outcomes.get()).containsExactly("401", "web", "web", "web", "403", "web", "web");
    assertThat(LB.http("/").from("192.0.2.5").header("X-User", "root").send().received("x-user"))
        .isEmpty();
  }

  @Test
  void aRateAdmitsItsBurstForEachAddressAndIngress() {
    LB.put(
        ingress("shop", "limit-rpm: 2\nlimit-burst-multiplier: 3\nlimit-whitelist: 192.0.2.7")
            .route(HOST, "/a", "web")
            .route(HOST, "/b", "web"),
        ingress("own", "portico.dev/rate-limit: 1/m\nportico.dev/rate-limit-burst: 2")
            .route(HOST, "/own", "web"));

    assertThat(IntStream.range(0, 9).mapToObj(i -> LB.get(i % 2 == 0 ? "/a" : "/b")))
        .containsExactly("web", "web", "web", "web", "web", "web", "web", "503", "503");
    assertThat(LB.http("/a").from("192.0.2.5").send().outcome()).isEqualTo("web");
    assertThat(
            IntStream.range(0, 9).mapToObj(i -> LB.http("/a").from("192.0.2.7").send().outcome()))
        .containsOnly("web");
    assertThat(IntStream.range(0, 3).mapToObj(i -> LB.get("/own")))
        .containsExactly("web", "web", "429");
  }

  @Test
  void aBucketLeaksAtItsRate() {
    LB.serve("limit-rps: 4\nlimit-burst-multiplier: 1");

    await().pollInterval(Duration.ofMillis(1)).until(() -> LB.get("/").equals("503"));
    await().until(() -> LB.get("/").equals("web"));
  }

  @Test
  void openRequestsAreLimited() {
    LB.serve("limit-connections: 2");
    HttpCall held = LB.http("/").header(EchoBackend.HOLD_HEADER, "1");
    try (HttpLink first = held.connect();
        HttpLink second = held.connect()) {
      List.of(first, second).forEach(link -> link.write(held.toString()));
      await().until(() -> LB.web.heldRequests() == 2);

      assertThat(LB.get("/")).isEqualTo("503");
      LB.web.release();
      assertThat(first.receive().outcome()).isEqualTo("web");
      await().until(() -> LB.get("/").equals("web"));
    }
  }
}
