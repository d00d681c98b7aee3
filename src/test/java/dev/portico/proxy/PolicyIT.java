package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.portico.api.PlainHttp;
import dev.portico.routing.RouteFilters;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyIT {
  private static final String CLIENT = "192.0.2.5";
  private static final String TRUSTED = "192.0.2.9";
  private static final String CHALLENGE = RouteFilters.ACME_CHALLENGES + "token";

  private TestProxy proxy;
  private EchoBackend web;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
    web = proxy.service("shop/web");
    proxy.put(shop());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void replacesTheForwardingHeadersOfAnUntrustedClient(boolean othersAreTrusted) {
    if (othersAreTrusted) {
      proxy.reconfigure(new TestSettings().trusting(TRUSTED));
    }

    HttpAnswer answer = forged(get().from(CLIENT)).send();

    assertThat(answer.received("x-forwarded-for")).containsExactly(CLIENT);
    assertThat(answer.received("x-real-ip")).containsExactly(CLIENT);
    assertThat(answer.received("x-forwarded-proto")).containsExactly("http");
    assertThat(answer.received("x-forwarded-host")).containsExactly("shop.test");
    assertThat(answer.received("x-forwarded-port")).containsExactly("80");
    assertThat(answer.received("x-forwarded-prefix")).isEmpty();
    assertThat(answer.received("forwarded")).isEmpty();
    HttpAnswer secure = proxy.https("shop.test", "/").send();
    assertThat(secure.received("x-forwarded-proto")).containsExactly("https");
    assertThat(secure.received("x-forwarded-port")).containsExactly("443");
    assertThat(get().host("shop.test:30080").send().received("x-forwarded-port"))
        .containsExactly("30080");
  }

  @Test
  void believesATrustedProxy() {
    proxy.reconfigure(new TestSettings().trusting("not an address", TRUSTED));

    HttpAnswer answer = forged(get().host("shop.test:81").from(TRUSTED)).send();

    assertThat(answer.received("x-forwarded-for")).containsExactly("203.0.113.7, " + TRUSTED);
    assertThat(answer.received("x-real-ip")).containsExactly("203.0.113.7");
    assertThat(answer.received("x-forwarded-proto")).containsExactly("https");
    assertThat(answer.received("x-forwarded-host")).containsExactly("front.test");
    assertThat(answer.received("x-forwarded-port")).containsExactly("8443");
    assertThat(answer.received("forwarded")).containsExactly("for=203.0.113.7");
  }

  @Test
  void sourceRangesOfOneFamilyCloseTheOther() {
    HttpCall overIpv6 = HttpCall.to("2001:db8::1", proxy.httpPort).host("shop.test");

    proxy.put(shop().onlyFrom("192.0.2.4/31", "192.0.2.8"));
    assertThat(
            IntStream.rangeClosed(1, 9)
                .filter(i -> get().from("192.0.2." + i).send().status() == 200))
        .containsExactly(4, 5, 8);
    proxy.put(shop().onlyFrom("0.0.0.0/0"));
    assertThat(List.of(get().send().status(), overIpv6.send().status())).containsExactly(200, 403);
    proxy.put(shop().onlyFrom("::/0"));
    assertThat(List.of(get().send().status(), overIpv6.send().status())).containsExactly(403, 200);
    proxy.put(shop().onlyFrom("2001:db8::2/127"));
    assertThat(overIpv6.send().status()).isEqualTo(403);
    proxy.put(shop().onlyFrom("2001:db8::/127"));
    assertThat(overIpv6.send().status()).isEqualTo(200);
    assertThat(proxy.reloads()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          192.0.2.9 | 203.0.113.7                          | 200
          192.0.2.9 | ::ffff:203.0.113.7                   | 200
          192.0.2.9 | 2001:db8:7::1                        | 200
          192.0.2.9 | 192.0.2.77, 203.0.113.7, 198.51.100.1 | 200
          192.0.2.9 | 203.0.113.7, 192.0.2.77              | 403
          192.0.2.9 | 203.0.113.7, unknown                 | 403
          192.0.2.9 | 203.0.113.7, ", 192.0.2.77           | 403
          192.0.2.5 | 203.0.113.7                          | 403
          """)
  void sourceRangesApplyToTheLastUntrustedHop(String peer, String hops, int status) {
    proxy.reconfigure(new TestSettings().trusting(TRUSTED, "198.51.100.0/24"));
    proxy.put(shop().onlyFrom("203.0.113.0/24", "2001:db8:7::/48"));

    assertThat(get().from(peer).header("X-Forwarded-For", hops).send().status()).isEqualTo(status);
  }

  @Test
  void expectsTheProxyProtocolOnlyFromTrustedProxies() {
    proxy.reconfigure(new TestSettings().trusting(TRUSTED).proxyProtocol());
    proxy.put(shop().onlyFrom("203.0.113.7", CLIENT));

    assertThat(
            proxy
                .https("shop.test", "/")
                .from(TRUSTED)
                .proxying("203.0.113.7")
                .header("X-Forwarded-For", "198.51.100.1")
                .send()
                .received("x-forwarded-for"))
        .containsExactly("203.0.113.7");
    assertThat(get().from(TRUSTED).proxying("203.0.113.8").send().status()).isEqualTo(403);
    assertThat(get().from(CLIENT).send().status()).isEqualTo(200);
    assertThat(get().from("192.0.2.6").proxying("203.0.113.7").send().status()).isEqualTo(400);
    assertThatThrownBy(() -> get().from(TRUSTED).send()).isInstanceOf(UncheckedIOException.class);
  }

  @ParameterizedTest
  @CsvSource({"REDIRECT, 308", "REFUSE, 403"})
  void plainHttpIsTurnedAwayExceptForChallenges(PlainHttp rule, int status) {
    proxy.reconfigure(new TestSettings().trusting(TRUSTED));
    proxy.put(shop().plainHttp(rule));

    assertThat(get().send().status()).isEqualTo(status);
    assertThat(get().path(CHALLENGE).send().status()).isEqualTo(200);
    assertThat(get().path(CHALLENGE + "/../../..").send().status()).isEqualTo(status);
    assertThat(get().path(CHALLENGE + "%2F..%2F..%2F..").send().status()).isEqualTo(status);
    assertThat(proxy.https("shop.test", "/").send().status()).isEqualTo(200);
    assertThat(forged(get().from(TRUSTED)).send().status()).isEqualTo(200);
    assertThat(forged(get().from(CLIENT)).send().status()).isEqualTo(status);
  }

  @Test
  void sourceRangesSpareOnlyARuleForChallengesAndOnlyAPlainPath() {
    proxy.put(shop().onlyFrom("203.0.113.0/24"));
    assertThat(get().path(CHALLENGE).send().status()).isEqualTo(403);

    proxy.put(
        TestTable.named("shop/web")
            .prefix("shop.test", RouteFilters.ACME_CHALLENGES, "web")
            .rewrite("/")
            .onlyFrom("203.0.113.0/24"));
    assertThat(get().path(CHALLENGE).send().receivedTarget()).isEqualTo(CHALLENGE);
    assertThat(get().path(CHALLENGE + "/..;/..;/..;/admin").send().status()).isEqualTo(403);
  }

  @Test
  void aRedirectKeepsPathAndQueryButNotThePort() {
    proxy.put(shop().plainHttp(PlainHttp.REDIRECT).rewrite("/inner"));

    assertThat(proxy.http("shop.test:8080", "/a?b=%7e").send().header("location"))
        .isEqualTo("https://shop.test/a?b=%7e");
  }

  @Test
  void aResponseTimeoutAppliesToItsOwnRouteOnly() {
    proxy.put(
        TestTable.named("shop/hasty").prefix("shop.test", "/hasty", "web").timeouts(100, null));
    var patient =
        CompletableFuture.supplyAsync(() -> get().header(EchoBackend.HOLD_HEADER, "1").send());
    await().until(() -> web.heldRequests() == 1);

    assertThat(get().path("/hasty").header(EchoBackend.HOLD_HEADER, "1").send().status())
        .isEqualTo(504);

    web.release();
    assertThat(patient.join().status()).isEqualTo(200);
  }

  @Test
  void logsEachRequestOnOneLineUnlessToldNotTo() throws IOException {
    get().from(CLIENT).path("/a\"b?secret").send();
    await()
        .untilAsserted(
            () ->
                assertThat(proxy.accessLog)
                    .content()
                    .contains(
                        " client=192.0.2.5 host=\"shop.test\" method=GET path=\"/a#22b\""
                            + " version=HTTP/1.1 status=200 ",
                        " service=shop/web endpoint=192.0.2.2:"
                            + web.port()
                            + " retries=0 end=--\n"));

    proxy.reconfigure(new TestSettings().withoutAccessLog());
    await().until(() -> proxy.processes().size() == 1);
    get().path("/quiet").send();
    proxy.stop();

    assertThat(proxy.accessLog).content().doesNotContain("/quiet", "secret");
  }

  private HttpCall get() {
    return proxy.http("shop.test", "/");
  }

  private static TestTable shop() {
    return TestTable.named("shop/web").prefix("shop.test", "/", "web");
  }

  private static HttpCall forged(HttpCall call) {
    return call.header("X-Forwarded-For", "203.0.113.7")
        .header("X-Real-IP", "203.0.113.8")
        .header("X-Forwarded-Proto", "https")
        .header("X-Forwarded-Host", "front.test")
        .header("X-Forwarded-Port", "8443")
        .header("X-Forwarded-Prefix", "/front")
        .header("Forwarded", "for=203.0.113.7");
  }
}
