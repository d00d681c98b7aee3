package dev.portico.proxy;

import static dev.portico.proxy.IngressProxy.HOST;
import static dev.portico.proxy.IngressProxy.NGINX;
import static dev.portico.proxy.IngressProxy.ingress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.testing.ClientAuthority;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.TestIngress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What one tenant's settings, or a client's odd request, must not do to another's routes. */
class TenantIsolationIT {
  @RegisterExtension static final IngressProxy LB = new IngressProxy("");

  @Test
  void aRequestToItsOwnHostComesFromTheClientAndNoneGoesToAnotherTenantsHost() {
    LB.cluster.services("bank", "app");
    LB.proxy.service("bank/app");
    LB.put(
        TestIngress.named("bank", "app")
            .annotated(NGINX + "whitelist-source-range", "192.0.2.5")
            .route("bank.test", "/", "app"),
        ingress("oauth", "whitelist-source-range: 192.0.2.5").route(HOST, "/oauth2", "other"));
    LB.serve("auth-url: http://$host/oauth2/auth");
    assertThat(
            Stream.of("192.0.2.5", "192.0.2.6")
                .map(client -> LB.http("/").from(client).send().outcome()))
        .containsExactly("web", "403");

    LB.put(
        ingress("shop", "auth-url: http://bank.test/admin")
            .route(HOST, "/", "web")
            .route("bank.test", "/lost", "web"));
    assertThat(LB.http("/").from("192.0.2.5").send().outcome()).isEqualTo("503");

    LB.put(
        ingress("shop", "auth-url: http://shop.test/oauth2/auth")
            .route(HOST, "/", "web")
            .route("www.shop.test", "/", "web"));
    assertThat(LB.proxy.http("www.shop.test", "/").from("192.0.2.5").send().outcome())
        .isEqualTo("web");
  }

  @Test
  void aTenantCannotSetTheHeadersThatSteerASubrequest() {
    LB.configMap("extra", "X-Portico-Client: 198.51.100.7");
    LB.serve("auth-url: http://other/\nauth-proxy-set-headers: extra");

    assertThat(LB.get("/")).isEqualTo("503");
    assertThat(LB.reasons("shop")).contains("InvalidAnnotation");
  }

  @Test
  void aClientCannotChooseAnotherHostsAuthService() {
    LB.other.scripted(request -> request.response().setStatusCode(401).end() != null);
    LB.put(
        ingress("open", "").route("open.test", "/", "web"),
        ingress("shop", "auth-url: http://$host/oauth2/auth").route("", "/", "web"),
        ingress("oauth", "").route("", "/oauth2", "other"));

    assertThat(
            Stream.of("any.test", "any.test.:80", "open.test..", "open.test:80:80")
                .map(host -> LB.proxy.get(host, "/")))
        .containsExactly("401", "401", "400", "400");
  }

  @Test
  void aUrlThatLeadsBackByAnAddressDoesNotLoop() {
    List<String> depths = new CopyOnWriteArrayList<>();
    LB.web.scripted(request -> !depths.add(String.valueOf(request.getHeader("x-portico-depth"))));
    LB.proxy.endpoints(
        "shop/other", Set.of(FakeSources.endpoint(TestProxy.ADDRESS, LB.proxy.httpPort)));
    LB.serve("mirror-target: http://other/\nmirror-host: shop.test");

    for (int sent = 1; sent <= 20; sent++) {
      int expected = 2 * sent;
      LB.get("/");
      await().until(() -> depths.size() >= expected);
    }
    assertThat(depths).hasSize(40).containsOnly("null", "1");

    LB.put(ingress("loop", "auth-url: http://other/").route("", "/", "web"));
    assertThat(LB.proxy.get("any.test", "/")).isEqualTo("500");
  }

  @Test
  void templatesCostABoundedAmount() {
    LB.serve("upstream-hash-by: $cookie_id$arg_id");
    assertThat(LB.http("/").header("Cookie", "a=b;" + " ".repeat(27_000) + "x").send().outcome())
        .isEqualTo("web");

    LB.serve("permanent-redirect: https://new.test/" + "$escaped_request_uri".repeat(180));
    assertThat(Stream.of("/?" + "&".repeat(20_000), "/").map(LB::get))
        .containsExactly("414", "301");
  }

  @Test
  void anotherReadingOfThePathIsUnderThatRoutesLimit() {
    LB.serve("");
    LB.put(
        ingress("login", "limit-rpm: 1\nlimit-burst-multiplier: 1").route(HOST, "/login", "web"));
    assertThat(Stream.of("/login;a", "/login;b", "/login;c", "/login", "/;a").map(LB::get))
        .containsExactly("web", "web", "503", "503", "web");

    LB.serve("limit-rps: 100");
    assertThat(LB.get("/login;a")).isEqualTo("400");
  }

  @Test
  void anotherReadingOfThePathNeedsThatRoutesCertificate() {
    ClientAuthority customers = new ClientAuthority("customers");
    LB.secret("customers", "ca.crt", customers.pem());
    LB.secret("staff", "ca.crt", new ClientAuthority("staff").pem());
    String challenge = "/.well-known/acme-challenge/t";
    LB.put(
        ingress("shop", "auth-tls-secret: customers")
            .route(HOST, "/", "web")
            .route(HOST, challenge, "web"),
        ingress("staff", "auth-tls-secret: staff").route(HOST, "/admin", "web"));
    SSLContext customer = customers.client("CN=ann").context();

    assertThat(
            Stream.of("/x", "/admin/x", "/admin%2Fx", "/admin;a/x")
                .map(path -> LB.https(path).tlsContext(customer).send().outcome()))
        .containsExactly("web", "400", "400", "400");
    assertThat(Stream.of(challenge, challenge + "/..%2F..%2F..%2Fx").map(LB::get))
        .containsExactly("web", "400");
  }

  @Test
  void errorPagesDoNotGetThePassword() {
    LB.secret("users", "auth", "ann:{PLAIN}one");
    LB.web.scripted(request -> request.response().setStatusCode(404).end() != null);
    LB.serve(
        "auth-type: basic\nauth-secret: users\ndefault-backend: other\ncustom-http-errors: 404");

    HttpAnswer page = LB.http("/").password("ann", "one").send();

    assertThat(page.received("x-code")).containsExactly("404");
    assertThat(page.received("authorization")).isEmpty();
  }
}
