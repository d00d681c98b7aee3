package dev.portico.proxy;

import static dev.portico.proxy.IngressProxy.HOST;
import static dev.portico.proxy.IngressProxy.ingress;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.net.IpAddress;
import dev.portico.routing.HeaderChanges;
import dev.portico.testing.ClientAuthority;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.TestCertificates;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A class with ingressNginx: its defaults, its matching, its ConfigMap and snippets. */
class NginxClassIT {
  @RegisterExtension static final IngressProxy LB = new IngressProxy("ingressNginx: {}");

  @Test
  void backendsGetTheUsualHeaders() {
    LB.serve("");

    HttpAnswer answer =
        LB.https("/")
            .from("192.0.2.5")
            .header("X-Forwarded-For", "198.51.100.1")
            .header("Proxy", "gone")
            .header("A_B", "gone")
            .header("ssl-client-verify", "gone")
            .header("X-Scheme", "gone")
            .send();

    assertThat(
            Stream.of(
                    "x-forwarded-for",
                    "x-original-forwarded-for",
                    "x-forwarded-scheme",
                    "x-scheme",
                    "x-forwarded-port")
                .flatMap(name -> answer.received(name).stream()))
        .containsExactly("192.0.2.5", "198.51.100.1", "https", "https", "443");
    assertThat(answer.body()).doesNotContain("gone");
    assertThat(answer.received("x-request-id")).singleElement().asString().matches("[0-9a-f]{32}");
    assertThat(answer.header("strict-transport-security"))
        .isEqualTo("max-age=31536000; includeSubDomains");
    assertThat(LB.http("/").header("X-Request-ID", "mine").send().received("x-request-id"))
        .containsExactly("mine");
  }

  @Test
  void aBodyMayHaveOneMebibyteUnlessTheIngressSaysOtherwise() {
    LB.serve("");
    HttpCall large = LB.http("/").method("POST").header("Content-Length", "1048577");
    assertThat(large.send().status()).isEqualTo(413);

    LB.serve("proxy-body-size: 0");
    assertThat(large.send().outcome()).isEqualTo("web");
  }

  @Test
  void anyIngresssTlsRedirectsTheHostUnlessARouteOptsOut() {
    LB.serve("");
    LB.put(
        ingress("plain", "ssl-redirect: false").route(HOST, "/plain", "web"),
        ingress("slash", "preserve-trailing-slash: true").route(HOST, "/slash", "web"));
    assertThat(LB.get("/")).isEqualTo("web");

    LB.put(ingress("secure", "").route(HOST, "/secure", "web").tls("missing", HOST));

    assertThat(
            Stream.of("/secure/", "/", "/a?q", "/slash/")
                .map(path -> NginxRoutingIT.redirect(LB.proxy.http(HOST + ":81", path))))
        .containsExactly(
            "308 https://shop.test/secure",
            "308 https://shop.test/",
            "308 https://shop.test/a?q",
            "308 https://shop.test/slash/");
    assertThat(Stream.of("/plain", "/.well-known/acme-challenge/t").map(LB::get))
        .containsOnly("web");
  }

  @Test
  void pathsAreStringPrefixesAndAFinalSlashIsAdded() {
    LB.put(
        ingress("shop", "")
            .route(HOST, "ImplementationSpecific", "/a", "web")
            .route(HOST, "/p", "web")
            .route(HOST, "ImplementationSpecific", "/d/", "web")
            .route(HOST, "/e/", "web"));

    assertThat(Stream.of("/ab", "/pq", "/A", "/d/x").map(LB::get))
        .containsExactly("web", "404", "404", "web");
    assertThat(Stream.of("/d?q", "/e").map(path -> NginxRoutingIT.redirect(LB.http(path))))
        .containsExactly("301 http://shop.test/d/?q", "301 http://shop.test/e/");

    LB.put(ingress("exact", "").route(HOST, "/d", "other"));
    assertThat(Stream.of("/d", "/d/x").map(LB::get)).containsExactly("other", "web");
  }

  @Test
  void oneIngressPutsTheWholeHostIntoRegexModeWhereTheLongestTextWins() {
    LB.service("third");
    LB.put(
        ingress("plain", "")
            .route(HOST, "Exact", "/exact", "web")
            .route(HOST, "/foo/bar", "web")
            .route(HOST, "/d/", "web")
            .route(HOST, "/ab/x", "web"));
    assertThat(LB.get("/EXACTLY")).isEqualTo("404");

    LB.put(
        ingress("regex", "use-regex: true")
            .route(HOST, "/foo/.+/baz", "other")
            .route(HOST, "/.*", "third")
            .route(HOST, "/a./x", "other"));

    assertThat(
            Stream.of("/EXACTLY", "/foo/bar/baz", "/foo/barn", "/d", "/ab/x", "/ac/x").map(LB::get))
        .containsExactly("web", "other", "web", "third", "web", "other");
  }

  @Test
  void serverSnippetsCoverTheHost() {
    LB.secret("users", "auth", "ann:{PLAIN}one");
    LB.put(
        ingress("shop", "auth-type: basic\nauth-secret: users")
            .route(HOST, "/app", "web")
            .route("old.test", "/app", "web")
            .annotated(
                IngressProxy.NGINX + "server-snippet",
                """
                server_tokens off; # a comment
                deny 192.0.2.7;
                more_set_headers "X-Host: 1";
                if ($host = 'old.test') { return 301 https://shop.test$request_uri; }
                if ($http_user_agent ~* "(bot|spider)" ) { return 403; }
                if ($request_method = TRACE) { return 444; }
                if ($uri ~ ^/open/secret) { return 410; }
                location = /robots.txt { auth_basic off; return 200 "User-agent: *\\nDisallow: /\\n"; default_type text/plain; }
                location ~* ^/(health|open/metrics) { deny all; }
                location /gone { deny all; return 404; }
                """),
        ingress("sibling", "").route(HOST, "/open", "other"));

    HttpAnswer robots = LB.http("/robots.txt").send();

    assertThat(robots.header("content-type") + " " + robots.body())
        .isEqualTo("text/plain User-agent: *\nDisallow: /\n");
    assertThat(NginxRoutingIT.redirect(LB.proxy.http("old.test", "/unrouted?q")))
        .isEqualTo("301 https://shop.test/unrouted?q");
    assertThat(
            Stream.of(
                    "/open",
                    "/app",
                    "/HEALTHz",
                    "/open/metrics",
                    "/open/x/..%2Fmetrics",
                    "/gone/x",
                    "/open/secret",
                    "/open%2Fsecret",
                    "/open/x/..%2Fsecret")
                .map(LB::get))
        .containsExactly("other", "401", "403", "403", "403", "404", "410", "410", "410");
    assertThat(LB.http("/open").send().header("x-host")).isEqualTo("1");
    assertThat(
            Stream.of(
                    LB.http("/open").from("192.0.2.7"),
                    LB.http("/open").header("User-Agent", "a BOT b"))
                .map(call -> call.send().status()))
        .containsOnly(403);
    assertThatThrownBy(() -> LB.http("/open").method("TRACE").send())
        .isInstanceOf(UncheckedIOException.class);
    assertThat(LB.reasons("shop")).containsExactly("MetOtherwise");
  }

  @Test
  void configurationSnippetsChangeHeadersAndPaths() {
    LB.web.scripted(
        request ->
            request
                    .response()
                    .putHeader("X-Powered-By", "php")
                    .putHeader("Server", "x")
                    .setStatusCode(request.path().equals("/missing") ? 404 : 200)
                == null);
    LB.other.scripted(
        request ->
            request.response().putHeader("X-Auth-Email", request.getHeader("x-method")).end()
                != null);
    LB.put(
        ingress(
                "shop",
                "auth-url: http://other.shop.svc/\n"
                    + "auth-snippet: proxy_set_header X-Method $request_method;")
            .route(HOST, "/", "web")
            .annotated(
                IngressProxy.NGINX + "configuration-snippet",
                """
                more_set_headers "Request-Id: $req_id" 'Strict-Transport-Security: max-age=1';
                more_clear_headers Server;
                proxy_hide_header X-Powered-By;
                add_header X-Ok yes;
                add_header X-Any "a; b" always;
                expires 1h;
                proxy_set_header X-Client $remote_addr;
                proxy_set_header Upgrade $http_upgrade;
                auth_request_set $email $upstream_http_x_auth_email;
                proxy_set_header 'remote-user' $email;
                if ($request_method !~ ^(GET|OPTIONS)$) { return 405; }
                if ($uri ~* \\.(js|css)$) { expires -1; add_header X-Static $service_port; }
                if ($request_method = OPTIONS) { return 204; add_header X-Preflight 1; }
                rewrite ^/moved/(.*)$ /new/$1 permanent;
                rewrite (?i)/kibana/(.*) /$1 break;
                rewrite (?i)/kibana$ / break;
                """));

    HttpAnswer answer = LB.https("/x/Kibana/app?q").header("Remote-User", "root").send();

    assertThat(
            answer.receivedTarget() + answer.received("x-client") + answer.received("remote-user"))
        .isEqualTo("/app?q[192.0.2.1][GET]");
    assertThat(answer.headers())
        .containsEntry("request-id", answer.received("x-request-id").get(0))
        .containsEntry("strict-transport-security", "max-age=1")
        .containsEntry("x-ok", "yes")
        .containsEntry("cache-control", "max-age=3600")
        .containsKey("expires")
        .doesNotContainKeys("server", "x-powered-by", "x-static", "x-preflight");
    assertThat(LB.http("/missing").send().headers())
        .containsEntry("x-any", "a; b")
        .doesNotContainKeys("x-ok", "expires");
    assertThat(LB.http("/a.JS").send().header("x-static")).isEqualTo("80");
    assertThat(LB.http("/").method("OPTIONS").send().header("x-preflight")).isEqualTo("1");
    assertThat(LB.http("/kibana").send().receivedTarget()).isEqualTo("/");
    assertThat(LB.http("/").post("").send().status()).isEqualTo(405);
    assertThat(NginxRoutingIT.redirect(LB.http("/moved/a?q"))).isEqualTo("301 /new/a?q");
  }

  @Test
  void anotherSnippetClosesItsScope() {
    LB.put(ingress("sibling", "").route(HOST, "/open", "other"));
    LB.serve("configuration-snippet: access_by_lua_block { check() }");
    assertThat(Stream.of("/", "/open").map(LB::get)).containsExactly("503", "other");

    LB.serve("server-snippet: include /etc/rules.conf;");
    assertThat(Stream.of("/", "/open").map(LB::get)).containsOnly("503");
  }

  @Test
  void theConfigMapGivesDefaults() {
    LB.other.scripted(
        request ->
            request
                    .response()
                    .setStatusCode(request.headers().contains("x-token") ? 200 : 401)
                    .end()
                != null);
    LB.configMap("added", "X-Added: 'yes'");
    LB.configMap(
        "nginx",
        """
        proxy-body-size: 1k, hsts-max-age: '60', hsts-include-subdomains: 'false', block-user-agents: '~*bot', add-headers: shop/added, proxy-set-headers: shop/added,
          global-auth-url: 'http://other.shop.svc.cluster.local', no-auth-locations: /public, limit-req-status-code: '429', denylist-source-range: 192.0.2.7\
        """);
    LB.cluster.withClass("ingressNginx: {configMap: {namespace: shop, name: nginx}}");
    LB.put(
        ingress("shop", "").route(HOST, "/", "web").route(HOST, "/public", "web"),
        ingress("open", "enable-global-auth: false\nlimit-rpm: 1\nlimit-burst-multiplier: 1")
            .route(HOST, "/open", "web"));

    HttpAnswer answer = LB.https("/").header("X-Token", "1").send();

    assertThat(
            answer.header("strict-transport-security")
                + answer.header("x-added")
                + answer.received("x-added"))
        .isEqualTo("max-age=60yes[yes]");
    assertThat(Stream.of("/", "/public", "/open", "/open", "/open").map(LB::get))
        .containsExactly("401", "web", "web", "web", "429");
    assertThat(
            Stream.of(
                    LB.http("/public").post("x".repeat(1025)),
                    LB.http("/public").header("User-Agent", "Bot"),
                    LB.http("/public").from("192.0.2.7"))
                .map(call -> call.send().status()))
        .containsExactly(413, 403, 403);
  }

  @Test
  void anAuthUrlMayNameAnyHostThatIsNotTheMachinesOwn() {
    LB.proxy.dns.put("auth.test", List.of(IpAddress.parse(TestProxy.POD_ADDRESS).orElseThrow()));
    LB.serve(
        "auth-url: https://auth.test:"
            + LB.proxy.pod("auth", TestProxy.POD_ADDRESS, Protocol.HTTPS).port()
            + "/check");
    assertThat(LB.get("/")).isEqualTo("web");

    EchoBackend local = LB.proxy.pod("local", "127.0.0.1", Protocol.HTTP);
    LB.proxy.dns.put("local.test", List.of(IpAddress.parse("127.0.0.1").orElseThrow()));
    LB.serve("auth-url: http://local.test:" + local.port());

    assertThat(LB.get("/")).isEqualTo("500");
    assertThat(local.connections()).isZero();
  }

  @Test
  void tlsPassesThroughWithoutAReload() {
    LB.service("tls", Protocol.HTTPS);
    LB.put(ingress("shop", "ssl-passthrough: true").route(HOST, "/", "tls"));

    assertThat(LB.https("/").send().certificate()).contains(EchoBackend.KEY_PAIR.certificate());
  }

  @Test
  void tlsThatPassesThroughIsUnderTheHostsProtections() {
    LB.service("tls", Protocol.HTTPS);
    LB.put(
        ingress("shop", "ssl-passthrough: true\nserver-snippet: allow 192.0.2.5; deny all;")
            .route(HOST, "/", "tls"));
    assertThat(LB.https("/").from("192.0.2.5").send().outcome()).isEqualTo("tls");
    assertThatThrownBy(() -> LB.https("/").from("192.0.2.6").send())
        .isInstanceOf(UncheckedIOException.class);

    LB.secret("ca", "ca.crt", new ClientAuthority("ours").pem());
    LB.put(ingress("sibling", "auth-tls-secret: ca").route(HOST, "/a", "tls"));
    assertThat(LB.reasons("shop")).containsExactly("HostClosed");
    assertThatThrownBy(() -> LB.https("/").from("192.0.2.5").send())
        .isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void aSnippetsRefusalHasNoWayAround() {
    LB.serve("configuration-snippet: rewrite ^/(.*) /v/$1 break; deny all;");
    assertThat(LB.get("/a")).isEqualTo("403");

    LB.serve("configuration-snippet: if ($uri ~ ^/admin/) { return 403; }");
    assertThat(Stream.of("/admin/x", "/admin%2Fx", "/admin;a/x", "/x/..;/admin/x").map(LB::get))
        .containsOnly("403");

    LB.put(
        ingress("shop", "rewrite-target: /$2\nserver-snippet: location ^~ /api/admin { deny all; }")
            .route(HOST, "/api(/|$)(.*)", "web"));
    assertThat(Stream.of("/api/admin/x", "/api/other").map(LB::get)).containsExactly("403", "web");
  }

  @Test
  void variablesHoldWhatTheClientSent() {
    LB.secret("users", "auth", "ann:{PLAIN}one");
    LB.serve(
        "auth-type: basic\n"
            + "auth-secret: users\n"
            + "configuration-snippet: proxy_set_header Authorization $http_authorization;"
            + " proxy_set_header X-User $remote_user; proxy_set_header X-Real-IP $http_x_absent;"
            + " proxy_set_header X-Hops $http_x_forwarded_for; proxy_set_header X-Start t=$msec;");
    HttpAnswer answer =
        LB.http("/").password("ann", "one").header("X-Forwarded-For", "198.51.100.1").send();
    assertThat(
            Stream.of("authorization", "x-user", "x-real-ip", "x-hops")
                .map(name -> answer.received(name).toString()))
        .containsExactly("[Basic YW5uOm9uZQ==]", "[ann]", "[]", "[198.51.100.1]");
    assertThat(answer.received("x-start").get(0)).matches("t=\\d{10}\\.\\d{3}");

    LB.serve(
        "configuration-snippet: if ($http_x_forwarded_proto != https) { return 301 https://$host;"
            + " }");
    assertThat(
            Stream.of(
                    LB.http("/"), LB.http("/").header("X-Forwarded-Proto", "https"), LB.https("/"))
                .map(call -> call.send().outcome()))
        .containsExactly("301", "web", "web");

    LB.serve(
        "server-alias: www.shop.test\n"
            + "configuration-snippet: if ($host = www.shop.test) { return 301"
            + " http://$server_name$request_uri; }");
    assertThat(NginxRoutingIT.redirect(LB.proxy.http("www.shop.test", "/x")))
        .isEqualTo("301 http://shop.test/x");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "add_header X-Frame-Options mine",
        "add_header X-Frame-Options mine always",
        "more_set_headers 'X-Frame-Options: mine'"
      })
  void hidingTakesOnlyTheBackendsHeader(String directive) {
    LB.web.scripted(request -> request.response().putHeader("X-Frame-Options", "theirs") == null);
    LB.serve(
        "configuration-snippet: "
            + directive
            + "; proxy_hide_header X-Frame-Options; more_clear_headers Server;");

    assertThat(LB.http("/").send().header("x-frame-options")).isEqualTo("mine");
  }

  @Test
  void theLongestHeaderFitsBesideABodyThatFillsTheBuffer() {
    String policy = "a".repeat(HeaderChanges.MAX_LENGTH - 1);
    LB.web.scripted(request -> request.response().end("x".repeat(100_000)) != null);
    LB.serve("configuration-snippet: more_set_headers 'P: " + policy + "';");
    assertThat(LB.https("/").send().headers())
        .containsEntry("p", policy)
        .containsKey("strict-transport-security");

    LB.serve("configuration-snippet: more_set_headers 'P: a" + policy + "';");
    assertThat(LB.cluster.problems("shop/shop"))
        .singleElement()
        .asString()
        .contains("more than 3584 characters");
  }

  @Test
  void aSnippetMayTurnErrorPagesOff() {
    LB.web.scripted(request -> request.response().setStatusCode(404).end("own") != null);
    LB.serve(
        "default-backend: other\n"
            + "custom-http-errors: 404\n"
            + "configuration-snippet: proxy_intercept_errors off;");

    assertThat(LB.http("/").send().body()).isEqualTo("own");
  }

  @Test
  void aCertificateAlsoServesTheHostsThatOnlyItLists() {
    TestCertificates.Issued issued = TestCertificates.ec(HOST, "www.shop.test", "api.shop.test");
    LB.put(issued.secret("shop", "cert"));
    LB.put(
        ingress("shop", "from-to-www-redirect: true")
            .route(HOST, "/", "web")
            .route("api.shop.test", "/", "web")
            .route("", "/", "other")
            .tls("cert", HOST));

    assertThat(
            Stream.of("www.shop.test", "api.shop.test")
                .map(host -> LB.proxy.https(host, "/").send().certificate().orElseThrow()))
        .containsOnly(issued.certificate());
    assertThat(Stream.of(HOST, "api.shop.test", "any.test").map(host -> LB.proxy.get(host, "/")))
        .containsExactly("308", "308", "other");

    LB.put(ingress("shop", "").route("", "/", "other").tls("cert"));
    assertThat(LB.proxy.get("any.test", "/")).isEqualTo("other");
  }
}
