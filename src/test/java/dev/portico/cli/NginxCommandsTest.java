package dev.portico.cli;

import static dev.portico.cli.InProcessCli.cause;
import static dev.portico.cli.InProcessCli.link;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.plan.StandIns;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.operator.ingress.nginx.NginxAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What plan and explain show of ingress-nginx's annotations. */
class NginxCommandsTest {

  private static final String URL = "http://shop.test";
  private static final String PASSWORD = "auth-type=basic & auth-secret=users";
  private static final String INSIDE = "192.0.2.1";

  private final List<HasMetadata> input =
      new ArrayList<>(
          List.of(
              Manifests.loadBalancerClass("nginx", "haproxy: {}, ingressNginx: {}"),
              Manifests.service("shop", "web"),
              Manifests.service("shop", "next"),
              TestCertificates.ec("shop.test").secret("shop", "tls"),
              StandIns.of(
                  new ObjectField("Secret", new ObjectKey("shop", "users"), ""), List.of())));

  /** Each annotation is name=value, without the prefix, with " & " between them. */
  private static TestIngress ingress(String name, String path, String service, String annotations) {
    TestIngress ingress =
        TestIngress.named("shop", name).route("shop.test", "ImplementationSpecific", path, service);
    Stream.of(annotations.split(" & "))
        .filter(each -> !each.isEmpty())
        .map(each -> each.split("=", 2))
        .forEach(pair -> ingress.annotated(NginxAnnotations.PREFIX + pair[0], pair[1]));
    return ingress;
  }

  private void add(String name, String path, String service, String annotations) {
    input.add(ingress(name, path, service, annotations).build());
  }

  private InProcessCli.Result run(String... arguments) {
    return InProcessCli.run(
        input.stream().map(new KubernetesSerialization()::asYaml).collect(Collectors.joining()),
        Stream.concat(Stream.of(arguments), Stream.of("-f", "-", "--provider", "haproxy"))
            .toArray(String[]::new));
  }

  private Explanation explain(String... arguments) {
    return run(Stream.concat(Stream.of("explain", "-o", "json"), Stream.of(arguments))
            .toArray(String[]::new))
        .as(Explanation.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          permanent-redirect=https://new.test$request_uri & whitelist-source-range=198.51.100.0/24 | /app/a?b | 301 | OK | redirects with 301 to https://new.test/app/a?b
          configuration-snippet=if ($arg_debug) { return 403; } | /app?Debug=1 | 403 | OK | answers 403 with no body, since {parameter_debug}
          configuration-snippet=if ($arg_debug) { return 403; } | /app | | OK | a body over 1 MiB gets 413
          configuration-snippet=if ($uri ~ /a/b) { return 403; } | /app/a%2Fb | 403 | OK | answers 403
          configuration-snippet=if ($uri ~ /a/b) { return 403; } | /app/a;x/b | 403 | rule AmbiguousPath | answers 403
          configuration-snippet=if ($arg_a) { add_header X-A b always; } return 410; | /app?a=1 | 410 | OK | adds response header X-A: b
          configuration-snippet=if ($remote_port = 1) { return 403; } | /app | | OK | cannot tell
          configuration-snippet=rewrite ^/app/(.*) /v2/$1 break; | /app/a?token | | OK | the backend is asked for /v2/a
          configuration-snippet=rewrite ^/app(.*) /v2/$1 break; | /app.. | 400 | rule PathTraversal | from spec
          server-snippet=if ($host = shop.test) { return 444; } | /elsewhere | 444 | OK | closes the connection
          server-snippet=deny 192.0.2.0/24; | /elsewhere | 403 | rule SourceDenied | server-snippet
          server-snippet=location /app/x { deny all; } | /app/y/..%2Fx | 403 | rule AmbiguousPath | answers 403
          denylist-source-range=192.0.2.0/24 | /app | 403 | rule SourceDenied | denylist-source-range
          whitelist-source-range=198.51.100.0/24 | /app | 403 | rule SourceNotAllowed | whitelist-source-range
          auth-type=basic & auth-secret=users | /app | 401 | WARNING | Secret shop/users
          auth-type=basic & auth-secret=users & satisfy=any & whitelist-source-range=192.0.2.0/24 | /app | | OK | none is needed from
          auth-type=basic & auth-secret=users & satisfy=any & whitelist-source-range=198.51.100.0/24 | /app | 401 | WARNING | no password
          auth-type=basic & auth-secret=users & satisfy=any & auth-url=http://next/ | /app | | UNKNOWN | the auth service's answer
          auth-url=http://next/check | /app | | UNKNOWN | asks next/check (Service shop/next)
          auth-tls-secret=users | /app | 400 | rule ClientCertificateRequired | Use https
          limit-rps=2 | /app | | OK | 2 requests in 1s with a burst of 10 (then 503)
          mirror-target=http://next$request_uri | /app | | OK | mirrors to next{request_uri}
          default-backend=next & custom-http-errors=404 | /app | | OK | shop/next answers for 404
          app-root=/app | / | 302 | OK | /app
          """)
  void explainPredictsTheAnswer(
      String annotations, String target, Integer status, String cause, String text) {
    add("web", "/app", "web", annotations);

    Explanation explanation = explain(URL + target, "--from", INSIDE);

    assertThat(explanation.status()).as("%s", explanation).isEqualTo(status);
    assertThat(cause(explanation)).isEqualTo(cause);
    assertThat(explanation.toString()).contains(text).doesNotContain("token");
  }

  @Test
  void aPasswordIsNeitherJudgedNorRepeated() {
    add("web", "/admin", "web", PASSWORD);
    add("open", "/", "web", "");

    Explanation explanation = explain(URL + "/admin", "-H", "Authorization: Basic YW5uOm9wZW4=");

    assertThat(explanation.status()).isNull();
    assertThat(link(explanation, "auth").state()).isEqualTo(ChainLink.State.UNKNOWN);
    assertThat(explanation.toString()).doesNotContain("YW5u");
    assertThat(explain(URL + "/x/..%2Fadmin").status()).isEqualTo(401);
  }

  @Test
  void twoLimitsForOnePathAndADenialOfAllNeedNoClient() {
    add("web", "/", "web", "limit-rps=100");
    input.add(
        TestIngress.named("shop", "login")
            .route("shop.test", "/login", "web")
            .annotated(NginxAnnotations.PREFIX + "limit-rps", "1")
            .build());
    add("gone", "/gone", "missing", "configuration-snippet=deny all;");

    assertThat(Stream.of("/login;a", "/login", "/gone").map(path -> explain(URL + path).status()))
        .containsExactly(400, null, 403);
  }

  @Test
  void aPreflightComesBeforeAuthenticationAndTheBodyLimitAfter() {
    add("web", "/", "web", PASSWORD + " & enable-cors=true & cors-allow-origin=https://a.test");
    add("upload", "/upload", "web", "");

    assertThat(explain(URL, "-X", "OPTIONS", "-H", "Origin: https://a.test").status())
        .isEqualTo(204);
    assertThat(explain(URL, "-X", "OPTIONS", "-H", "Origin: https://b.test").status())
        .isEqualTo(401);
    assertThat(explain(URL + "/upload", "-H", "Content-Length: 1048576").status()).isNull();
    assertThat(explain(URL + "/upload", "-H", "Content-Length: 1048577").cause().remedy())
        .contains("proxy-body-size");
  }

  @Test
  void theCanaryIsChosenByHeaderThenCookieThenWeight() {
    add(
        "canary",
        "/",
        "next",
        "canary=true & canary-weight=10 & canary-by-header=X-Beta & canary-by-cookie=beta");
    assertThat(cause(explain(URL))).isEqualTo("rule NoMainRoute");
    add("web", "/", "web", "");

    assertThat(explain(URL).backends()).hasToString("[90% shop/web:80, 10% shop/next:80]");
    assertThat(explain(URL, "-H", "Cookie: beta=always").backends())
        .hasToString("[100% shop/next:80]");
    assertThat(explain(URL, "-H", "Cookie: beta=always", "-H", "X-Beta: never").backends())
        .hasToString("[100% shop/web:80]");
    assertThat(link(explain(URL), "rule").details()).noneMatch(line -> line.startsWith("beats"));
  }

  @Test
  void theStandbyAnswersForAMissingService() {
    add("web", "/", "gone", "default-backend=next");

    Explanation explanation = explain(URL);

    assertThat(explanation.status()).isNull();
    assertThat(explanation.backend()).hasToString("shop/next:80");
    assertThat(cause(explanation)).isEqualTo("service ServiceNotFound");
  }

  @Test
  void anAliasAndPatternsApplyToEveryIngressOfTheHost() {
    add("api", "/api/(.*)", "next", "rewrite-target=/$1 & server-alias=www.shop.test");
    add("web", "/", "web", "");
    add("docs", "/docs", "web", "");

    assertThat(link(explain("http://www.shop.test/DOCS"), "rule").details())
        .contains("www.shop.test is an alias of shop.test")
        .filteredOn(line -> line.startsWith("beats"))
        .singleElement()
        .asString()
        .contains("shop/web", "its pattern is shorter");
  }

  @Test
  void theRedirectToHttpsDependsOnTheHostsCertificate() {
    add("web", "/app/", "web", "");
    assertThat(explain(URL + "/app/").status()).isNull();
    assertThat(explain(URL + "/app").status()).isEqualTo(301);

    input.add(ingress("secure", "/secure", "web", "").tls("tls", "shop.test").build());
    assertThat(explain(URL + "/app/").status()).isEqualTo(308);
    assertThat(link(explain(URL + "/app/"), "rule").details())
        .anyMatch(line -> line.contains("has a certificate, and drops the final slash"));
  }

  @Test
  void aClientCertificateIsNotEvadedByAnotherServerName() {
    input.add(ingress("web", "/", "web", "auth-tls-secret=users").tls("tls", "shop.test").build());

    assertThat(link(explain("https://shop.test"), "auth").details())
        .containsExactly("requires a client certificate");
    assertThat(explain("https://other.test", "-H", "Host: shop.test").status()).isEqualTo(421);
  }

  @Test
  void passthroughMeetsNoRuleAndNeedsNoCertificate() {
    add("web", "/app", "web", "ssl-passthrough=true & denylist-source-range=192.0.2.0/24");

    Explanation explanation = explain("https://shop.test/elsewhere");

    assertThat(cause(explanation)).isEqualTo("OK");
    assertThat(explanation.backend()).hasToString("shop/web:80");
    assertThat(cause(explain("https://shop.test", "--from", INSIDE)))
        .isEqualTo("rule SourceDenied");
  }

  @Test
  void planShowsACanaryAnAliasAPassthroughAndARedirectWithoutAService() {
    input.set(0, Manifests.loadBalancerClass("plain", "haproxy: {}"));
    add("web", "/", "web", "server-alias=www.shop.test");
    add("canary", "/", "next", "canary=true & canary-weight=10 & canary-by-header=X-Beta");
    add("old", "/old", "gone", "permanent-redirect=https://new.test$request_uri");
    input.add(
        TestIngress.named("shop", "db")
            .route("db.test", "/", "next")
            .annotated(NginxAnnotations.PREFIX + "ssl-passthrough", "true")
            .build());

    assertThat(run("plan").out())
        .isEqualTo(
            """
            LoadBalancer plain (haproxy)
            HOST           PATH         BACKEND                                        HEALTH CHECK   CERTIFICATE  INGRESS
            db.test        Prefix /     shop/next:80                                   pod readiness  -            shop/db
            shop.test      Prefix /old  301 redirect to https://new.test{request_uri}  -              -            shop/old
            shop.test      Prefix /     2 by weight                                    pod readiness  -            shop/web
              canary shop/next gets header x-beta = always, or else 10% by weight
              90% shop/web:80
              10% shop/next:80
            www.shop.test  Prefix /old  301 redirect to https://new.test{request_uri}  -              -            shop/old
              alias of shop.test
            www.shop.test  Prefix /     2 by weight                                    pod readiness  -            shop/web
              alias of shop.test
              canary shop/next gets header x-beta = always, or else 10% by weight
              90% shop/web:80
              10% shop/next:80
            TLS for db.test passes through, past its routes: shop/next:80 (Ingress shop/db).

            5 routes, no problems.
            """);
    assertThat(run("plan", "-o", "mermaid").out()).contains("|\"TLS passthrough\"|");
  }
}
