package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.Problem;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Map;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Other controllers' annotations on shop/app, which has /app beside shop/main's /. */
class ForeignSettingsTest {
  private static final String HOST = "shop.test";
  private static final String APP = "shop/app";
  private static final String MAIN = "shop/main";
  private static final String BY_APP = "shop/app:http";
  private static final String BY_MAIN = "shop/main:http";
  private static final String CHALLENGE = "/.well-known/acme-challenge/token";
  private static final Map<String, String> PREFIXES =
      Map.of(
          "nginx", "nginx.ingress.kubernetes.io",
          "traefik", "traefik.ingress.kubernetes.io",
          "alb", "alb.ingress.kubernetes.io",
          "old", "ingress.kubernetes.io",
          "hi", "haproxy-ingress.github.io",
          "kong", "konghq.com");

  private final OfflineCluster cluster =
      new OfflineCluster().services("shop", "app", "main", "solver").services("team", "app");
  private final TestIngress main = TestIngress.named("shop", "main").route(HOST, "/", "main");

  /** Annotations are key=value with " & " between them. A key "svc:..." goes on the Service. */
  private TestIngress annotated(TestIngress ingress, String annotations) {
    Service service = Manifests.service("shop", "app");
    for (String each : annotations.split(" & ", -1)) {
      String[] parts = each.replaceFirst("^svc:", "").split("[/=]", 3);
      BiConsumer<String, String> annotate =
          each.startsWith("svc:")
              ? service.getMetadata().getAnnotations()::put
              : ingress::annotated;
      annotate.accept(PREFIXES.getOrDefault(parts[0], parts[0]) + "/" + parts[1], parts[2]);
    }
    cluster.put(service);
    return ingress;
  }

  private TestIngress app(String path, String annotations) {
    return annotated(
        TestIngress.named("shop", "app").route(HOST, "ImplementationSpecific", path, "app"),
        annotations);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nginx/auth-tls-secret=shop/ca",
        "nginx/auth-tls-secret=shop/ca & nginx/auth-tls-verify-client=optional",
        "nginx/server-snippet=deny all;",
        "old/ssl-passthrough=True",
        "hi/auth-tls-secret=ca",
        "haproxy.com/ssl-passthrough=true",
        "svc:haproxy.org/ssl-passthrough=true",
        "traefik/router.tls.options=shop-mtls@kubernetescrd",
        "alb/mutual-authentication=[{\"port\": 80, \"mode\": \"off\"}, {\"mode\": \"verify\"}]",
        "alb/inbound-cidrs=192.0.2.0/24",
        "alb/inbound-cidrs=192.0.2.0/24 & portico.dev/source-ranges=192.0.2.0/24 &"
            + " alb/group.name=a",
        "alb/scheme=internal",
        "alb/security-group-prefix-lists=pl-1",
        "alb/wafv2-acl-arn=arn",
        "nginx.org/server-snippets=deny all;",
        "nginx.org/basic-auth-secret=users",
        "nginx.com/jwt-key=key",
        "appprotect.f5.com/app-protect-enable=True"
      })
  void aProtectionOfTheHostClosesSiblingsAndSparesChallenges(String annotations) {
    cluster
        .put(main.route("other.test", "/", "main"))
        .put(TestIngress.named("shop", "solver").route(HOST, "Exact", CHALLENGE, "solver"))
        .put(app("/app", annotations));

    assertThat(cluster.answer(HOST, "/app")).isEqualTo("503");
    assertThat(cluster.answer(HOST, "/api")).isEqualTo("503");
    assertThat(cluster.answer(HOST, CHALLENGE)).isEqualTo("shop/solver:http");
    assertThat(cluster.answer("other.test", "/")).isEqualTo(BY_MAIN);
    assertThat(cluster.reasons(APP)).contains("ProtectionNotEnforced");
    assertThat(cluster.problems(MAIN))
        .singleElement()
        .asString()
        .contains("HostClosed", "spec.rules[0].host", "Ingress shop/app");
    assertThat(cluster.problems("shop/solver")).isEmpty();

    cluster.remove(Ingress.class, APP);
    assertThat(cluster.answer(HOST, "/api")).isEqualTo(BY_MAIN);
    assertThat(cluster.problems(MAIN)).isEmpty();
  }

  @Test
  void anIngressWithoutPathsStillProtectsItsHost() {
    Ingress master = app("/", "nginx/server-snippet=deny all;").build();
    master.getSpec().getRules().get(0).setHttp(null);

    assertThat(cluster.put(main).put(master).answer(HOST, "/")).isEqualTo("503");
  }

  @Test
  void aNamespaceThatDoesNotHoldTheHostCannotCloseIt() {
    cluster
        .put(main)
        .put(
            annotated(TestIngress.named("team", "app"), "nginx/ssl-passthrough=true")
                .route(HOST, "/x", "app"));

    assertThat(cluster.answer(HOST, "/x")).isEqualTo(BY_MAIN);
    assertThat(cluster.problems(MAIN)).isEmpty();
  }

  @Test
  void aWaiverOpensTheHostButHonoursNothing() {
    cluster
        .withClass("waivedProtections: ['nginx.ingress.kubernetes.io/*']")
        .put(main)
        .put(app("/app", "nginx/auth-tls-secret=shop/ca & nginx/force-ssl-redirect=true"));
    assertThat(cluster.answer(HOST, "/app")).isEqualTo(BY_APP);
    assertThat(cluster.reasons(APP)).containsExactly("ProtectionWaived", "ProtectionWaived");
    assertThat(cluster.problems(MAIN)).isEmpty();

    assertThat(cluster.put(app("/app", "old/rewrite-target=/")).answer(HOST, "/app"))
        .isEqualTo("503");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nginx/auth-url=http://auth.test",
        "nginx/configuration-snippet=deny all;",
        "nginx/enable-modsecurity=true",
        "nginx/proxy-ssl-secret=shop/client",
        "traefik/router.entrypoints=internal",
        "haproxy.org/allow-list=192.0.2.0/24",
        "haproxy.org/deny-list=0.0.0.0/0,::/0",
        "svc:haproxy.org/backend-config-snippet=http-request deny",
        "hi/config-backend=http-request deny",
        "svc:hi/allowlist-source-range=192.0.2.0/24",
        "svc:old/auth-secret=users",
        "hi/oauth=oauth2_proxy",
        "svc:kong/plugins=key-auth",
        "svc:alb/auth-type=oidc",
        "alb/jwt-validation={}",
        "alb/listen-ports=[{\"HTTP\": 8080}]",
        "nginx.org/basic-auth-secret=users & nginx.org/mergeable-ingress-type=minion",
        "portico.io/source-ranges=192.0.2.0/24"
      })
  void aProtectionOfPathsClosesJustThose(String annotations) {
    assertClosesItsOwnPath(annotations, "ProtectionNotEnforced");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "old/rewrite-target=/",
        "old/backend-protocol=HTTPS",
        "old/backend-protocol=grpc",
        "old/backend-protocol=FCGI",
        "old/upstream-vhost=inner.test",
        "old/permanent-redirect=https://new.test",
        "old/temporal-redirect=https://new.test",
        "traefik/router.pathmatcher=Path",
        "traefik/rule-type=PathPrefixStrip",
        "svc:traefik/service.serversscheme=https",
        "svc:traefik/service.passhostheader=false",
        "haproxy.org/path-rewrite=/app/(.*) /\\1",
        "haproxy.org/request-redirect=new.test",
        "svc:haproxy.org/server-ssl=true",
        "svc:haproxy.org/send-proxy-protocol=proxy-v2",
        "hi/blue-green-deploy=group=blue=1,group=green=0",
        "hi/backend-protocol=h2-ssl",
        "kong/strip-path=true",
        "svc:kong/path=/v2",
        "svc:kong/protocol=grpcs",
        "alb/actions.app={\"type\": \"fixed-response\"}",
        "alb/backend-protocol-version=GRPC",
        "nginx.org/rewrites=serviceName=app rewrite=/",
        "nginx.org/ssl-services=other, app"
      })
  void aRouteThatWouldGoAstrayIsNotServed(String annotations) {
    assertClosesItsOwnPath(annotations, "UnsupportedAnnotation");
  }

  private void assertClosesItsOwnPath(String annotations, String reason) {
    cluster.put(app("/app", annotations).route(HOST, "Exact", CHALLENGE, "solver")).put(main);

    assertThat(cluster.answer(HOST, "/app/x")).isEqualTo("503");
    assertThat(cluster.answer(HOST, "/api")).isEqualTo(BY_MAIN);
    assertThat(cluster.answer(HOST, CHALLENGE)).isEqualTo("shop/solver:http");
    assertThat(Problem.errors(cluster.problems(APP)))
        .extracting(Problem::reason)
        .containsExactly(reason);
    assertThat(cluster.problems(MAIN)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "old/ssl-passthrough=False",
        "old/auth-tls-secret=shop/ca & old/auth-tls-verify-client=off",
        "old/enable-modsecurity=false & old/enable-owasp-core-rules=true",
        "old/server-snippet= ",
        "old/canary=false & old/canary-weight=10",
        "old/use-regex=true",
        "old/rewrite-target=/app",
        "old/rewrite-target=/ & portico.dev/rewrite-prefix=/",
        "old/backend-protocol=HTTP",
        "old/ssl-redirect=true",
        "old/limit-rps=5 & old/limit-whitelist=192.0.2.0/24",
        "svc:nginx/auth-type=basic & old/proxy-body-size=8m",
        "traefik/router.entrypoints=web,websecure",
        "traefik/router.tls.options=default",
        "alb/auth-type=none & alb/auth-scope=openid",
        "alb/wafv2-acl-arn=none & alb/scheme=internet-facing & alb/inbound-cidrs=0.0.0.0/0",
        "alb/mutual-authentication=[{\"port\": 443, \"mode\": \"off\"}]",
        "alb/inbound-cidrs=192.0.2.0/24 & portico.dev/source-ranges=192.0.2.0/24",
        "alb/conditions.other=[] & alb/actions.other={}",
        "hi/waf=modsecurity & hi/waf-mode=detect",
        "kong/strip-path=false & kong/preserve-host=true & kong/protocols=http,https",
        "svc:kong/read-timeout=1000",
        "nginx.org/ssl-services=other"
      })
  void aHarmlessSettingIsOnlyAWarning(String annotations) {
    cluster.put(app("/app", annotations)).put(main);

    assertThat(cluster.answer(HOST, "/app")).isEqualTo(BY_APP);
    assertThat(cluster.answer(HOST, "/")).isEqualTo(BY_MAIN);
    assertThat(cluster.reasons(APP)).containsOnly("NoEffect");
  }

  @ParameterizedTest
  @CsvSource({
    "HTTPS, https, shop/app:http",
    "GRPC, grpc, shop/app:http",
    "GRPCS, h2, shop/app:http",
    "GRPCS, grpc, 503",
    "GRPC, https, 503"
  })
  void aProtocolIsMetByTheServicePort(String asked, String appProtocol, String answer) {
    cluster.put(app("/app", "old/backend-protocol=" + asked));
    Service service = Manifests.service("shop", "app");
    service.getSpec().getPorts().get(0).setAppProtocol(appProtocol);

    assertThat(cluster.put(service).answer(HOST, "/app")).isEqualTo(answer);
  }

  @ParameterizedTest
  @CsvSource({"true, shop", "false, shop", "true, team"})
  void aCanaryTakesNothingFromTheMainIngress(boolean older, String namespace) {
    cluster.put(TestCertificates.ec(HOST).secret(namespace, "canary"));
    TestIngress canary =
        annotated(
                TestIngress.named(namespace, "app"),
                "old/canary=true & old/canary-weight=0 & old/server-snippet=deny all;")
            .route(HOST, "/", "app")
            .route(HOST, "/new", "app")
            .tls("canary", HOST);
    cluster.put(older ? canary : main).put(older ? main : canary);

    assertThat(cluster.answer(HOST, "/")).isEqualTo(BY_MAIN);
    assertThat(cluster.answer(HOST, "/new")).isEqualTo(BY_MAIN);
    assertThat(cluster.router().keyPair(HOST)).isEmpty();
    assertThat(cluster.reasons(namespace + "/app")).containsExactly("UnsupportedAnnotation");
    assertThat(cluster.problems(MAIN)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "kong/headers.x-canary=0",
        "kong/methods=GET",
        "hi/http-header-match=x-canary: 1",
        "alb/conditions.app=[{\"field\": \"source-ip\"}]",
        "svc:haproxy.org/route-acl=rand(100) lt 25"
      })
  void aRuleWithAConditionGivesWayOnlyToARuleForTheSamePaths(String annotations) {
    cluster.put(app("/app", annotations)).put(main);
    assertThat(cluster.answer(HOST, "/app")).isEqualTo("503");

    cluster.put(main.route(HOST, "/app", "main"));
    assertThat(cluster.answer(HOST, "/app")).isEqualTo(BY_MAIN);
    assertThat(cluster.reasons(APP)).containsExactly("UnsupportedMatch");
    assertThat(cluster.problems(MAIN)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/app"})
  void aProtectedRuleWithAConditionIsNotLeftToAnOpenOne(String path) {
    cluster
        .put(main.route(HOST, "/app", "app"))
        .put(app(path, "kong/methods=POST & kong/plugins=key-auth"));

    assertThat(cluster.answer(HOST, "/app")).isEqualTo("503");
    assertThat(cluster.answer(HOST, "/app/x")).isEqualTo("503");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "/grafana/(.+) old/use-regex=true /grafana/login",
        "/grafana(/|$)(.*) old/rewrite-target=/$2 /grafana",
        "/grafana/(a)+ old/use-regex=true /grafana/aa",
        "/grafana/v[12] hi/path-type=regex /grafana/v1",
        "/grafana/.* nginx.org/path-regex=case_sensitive /grafana/x",
        "/~/grafana/x kong/plugins=key-auth /grafana/x"
      })
  void aPatternIsNotServedAndItsRequestsReachNoOtherBackend(
      String pattern, String annotations, String request) {
    cluster.put(app(pattern, annotations)).put(main);

    assertThat(cluster.answer(HOST, request)).isEqualTo("503");
    assertThat(cluster.answer(HOST, "/other")).isEqualTo(BY_MAIN);
    assertThat(cluster.reasons(APP)).contains("InvalidPath");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/.*/api", "/(.*)", "/v[12]"})
  void anOpenPatternDoesNotCostASiblingItsRoot(String pattern) {
    cluster.put(app(pattern, "old/use-regex=true")).put(main);

    assertThat(cluster.answer(HOST, "/")).isEqualTo(BY_MAIN);
    assertThat(cluster.problems(MAIN)).isEmpty();
  }

  @Test
  void aPatternIsNotServedLiterallyEvenWithoutAnAnnotation() {
    cluster.put(app("/grafana/(.+)", "example.com/team=a"));

    assertThat(cluster.answer(HOST, "/grafana/(.+)")).isEqualTo("404");
    assertThat(cluster.reasons(APP)).containsExactly("InvalidPath");
  }

  @ParameterizedTest
  @CsvSource({"old/app-root=/ui, 503", "old/server-alias=www.shop.test, shop/app:http"})
  void aSettingForOnePathOrAnotherHostCostsNoMore(String annotations, String root) {
    cluster.put(app("/", annotations));

    assertThat(cluster.answer(HOST, "/")).isEqualTo(root);
    assertThat(cluster.answer(HOST, "/ui")).isEqualTo(BY_APP);
    assertThat(cluster.reasons(APP)).containsExactly("UnsupportedAnnotation");
  }
}
