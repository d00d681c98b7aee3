package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.GCP;
import static dev.portico.operator.ingress.nginx.NginxCluster.HOST;
import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static dev.portico.operator.ingress.nginx.NginxCluster.PLAIN;
import static dev.portico.operator.ingress.nginx.NginxCluster.SERVED;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.annotated;
import static dev.portico.operator.ingress.nginx.NginxCluster.closed;
import static dev.portico.operator.ingress.nginx.NginxCluster.filters;
import static dev.portico.operator.ingress.nginx.NginxCluster.sibling;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.RouteTableSpec;
import dev.portico.problem.Problem;
import dev.portico.routing.Filter;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is said of each annotation, and what that costs. */
class NginxReportsTest {

  /** By a pattern for the name. Each asks for something other than the default. */
  private static final List<Map.Entry<String, String>> VALUES =
      List.of(
          Map.entry("auth-secret", "users"),
          Map.entry(".*-secret", "ca"),
          Map.entry("custom-headers|auth-proxy-set-headers", "headers"),
          Map.entry("default-backend", "next"),
          Map.entry("auth-url|mirror-target", "http://next/check"),
          Map.entry("auth-type", "basic"),
          Map.entry("rewrite-target", "/other"),
          Map.entry(".*-snippet", "deny all;"),
          Map.entry("limit-rate.*", "100"),
          Map.entry("enable-access-log", "false"),
          Map.entry("proxy-(cookie|redirect)-.*", "/a /b"),
          Map.entry("proxy-ssl-(verify|server-name)", "on"),
          Map.entry("enable-.*|upstream-hash-by-subset.*|opentelemetry-.*", "true"));

  /** They are read, but only change what another annotation or the class asks for. */
  private static final Set<String> NOTHING_ALONE =
      Set.of(
          "satisfy",
          "preserve-trailing-slash",
          "proxy-ssl-server-name",
          "disable-proxy-intercept-errors");

  @ParameterizedTest
  @ValueSource(strings = {PLAIN, NGINX, GCP})
  void eachAnnotationActsOrIsReportedOnce(String classSpec) {
    OfflineCluster cluster = NginxCluster.of(classSpec).put(web(""));
    RouteTableSpec bare = cluster.table(WEB).getSpec();
    List<Problem> usual = cluster.problems(WEB);
    List<String> swallowed = new ArrayList<>();
    List<Problem> repeated = new ArrayList<>();
    for (NginxAnnotations.Row row : NginxAnnotations.ALL) {
      for (String name : row.names()) {
        String value =
            VALUES.stream()
                .filter(each -> name.matches(each.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(
                    row.example().isEmpty() || name.equals("disable-proxy-intercept-errors")
                        ? "true"
                        : row.example());
        cluster.put(web(name + "=" + value));
        List<Problem> said =
            cluster.problems(WEB).stream().filter(each -> !usual.contains(each)).toList();
        if (said.isEmpty() && isSame(cluster.table(WEB).getSpec(), bare)) {
          swallowed.add(name);
        }
        // A cloud names each ability that it lacks for this one.
        boolean several = classSpec.equals(GCP) && name.equals("upstream-vhost");
        if ((said.size() > 1 && !several)
            || said.stream().anyMatch(each -> !each.message().startsWith("Ingress shop/web"))) {
          repeated.addAll(said);
        }
      }
    }
    swallowed.removeAll(NOTHING_ALONE);
    // It is the default there, or waits for a certificate.
    swallowed.removeIf(name -> name.equals("ssl-redirect") && !classSpec.equals(PLAIN));

    assertThat(swallowed).as("neither honoured nor reported").isEmpty();
    assertThat(repeated).map(Problem::message).as("reported twice, or on another object").isEmpty();
  }

  private static boolean isSame(RouteTableSpec one, RouteTableSpec other) {
    return one.with(one.source(), List.of()).equals(other.with(other.source(), List.of()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          proxy-buffer-size=16k | NOTE MetOtherwise | nothing
          proxy-send-timeout=600 | NOTE MetOtherwise | nothing
          rate-limit=100 | NOTE IgnoredByIngressNginx | nothing
          cors-allow-origin=https://a.test | NOTE IgnoredByIngressNginx | nothing
          proxy-read-timeout=1800s | NOTE IgnoredByIngressNginx | nothing
          proxy-body-size=ten | NOTE IgnoredByIngressNginx | nothing
          backend-protocol=SMTP | NOTE IgnoredByIngressNginx | nothing
          limit-rate=100 | WARNING NoEffect | nothing
          force-ssl-redirect=yes | WARNING NoEffect | nothing
          default-backend=gone | WARNING ConfigNotFound | nothing
          mirror-target=shadow | ERROR InvalidAnnotation | nothing
          enable-modsecurity=true | ERROR ProtectionNotEnforced | path
          whitelist-source-range=192.0.2.0/33 | ERROR InvalidAnnotation | path
          denylist-source-range=localhost | ERROR InvalidAnnotation | path
          limit-rps=many | ERROR InvalidAnnotation | path
          auth-type=digest & auth-secret=users | ERROR InvalidAnnotation | path
          auth-type=basic & auth-secret=gone | ERROR ProtectionNotEnforced | path
          auth-type=basic | ERROR ProtectionNotEnforced | path
          auth-url=next/check | ERROR InvalidAnnotation | path
          auth-signin=https://login.test | ERROR ProtectionNotEnforced | path
          permanent-redirect=ftp://a.test | ERROR InvalidAnnotation | path
          rewrite-target=/$unknown | ERROR InvalidAnnotation | path
          auth-tls-secret=gone | ERROR ProtectionNotEnforced | host
          auth-tls-secret=ca & auth-tls-match-cn=(?=a) | ERROR InvalidAnnotation | host
          ssl-passthrough=maybe | ERROR InvalidAnnotation | host
          """)
  void aSettingThatIsNotHonouredHasASeverityAndAScope(
      String annotations, String problem, String scope) {
    OfflineCluster cluster = NginxCluster.of(NGINX).put(sibling()).put(web(annotations));

    assertThat(cluster.problems(WEB))
        .map(each -> each.severity() + " " + each.reason())
        .containsExactly(problem);
    assertThat(closed(cluster)).isEqualTo(scope);
  }

  @Test
  void aBadSizeLeavesTheDefaultLimit() {
    assertThat(filters(NginxCluster.of(NGINX).put(web("proxy-body-size=ten")), "/app").all())
        .contains(new Filter.BodyLimit(1 << 20));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          whitelist-source-range=192.0.2.0/24 | source-ranges=198.51.100.0/24
          denylist-source-range=192.0.2.0/24 | deny-source-ranges=198.51.100.0/24
          auth-type=basic & auth-secret=gone | basic-auth-secret=users
          auth-url=http://web/a & auth-signin=https://login.test | auth-url=http://next/b
          auth-tls-secret=gone | client-ca-secret=ca
          limit-rps=5 | connection-limit=3
          proxy-body-size=8m | max-body-size=2m
          proxy-read-timeout=600 | response-timeout=5s
          rewrite-target=/a | rewrite-prefix=/b
          permanent-redirect=https://a.test | redirect=https://b.test
          force-ssl-redirect=true | https-redirect=false
          enable-cors=true | cors-allow-origins=https://a.test
          affinity=cookie | affinity=client-ip
          """)
  void porticosOwnAnnotationWins(String theirs, String ours) {
    OfflineCluster cluster = NginxCluster.of(NGINX).put(web("portico.dev/" + ours));
    RouteTableSpec alone = cluster.table(WEB).getSpec();
    assertThat(cluster.problems(WEB)).isEmpty();

    cluster.put(web(theirs + " & portico.dev/" + ours));

    assertThat(cluster.table(WEB).getSpec()).isEqualTo(alone);
    assertThat(cluster.reasons(WEB))
        .containsOnly("MetOtherwise")
        .hasSameSizeAs(theirs.split(" & "));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "whitelist-source-range=192.0.2.0/24",
        "denylist-source-range=192.0.2.0/24",
        "auth-type=basic & auth-secret=users",
        "auth-url=http://next/check",
        "auth-tls-secret=ca",
        "ssl-passthrough=true",
        "server-snippet=deny all;",
        "configuration-snippet=lua on;",
        "enable-modsecurity=true"
      })
  void aWaivedKeyStaysWaived(String annotations) {
    OfflineCluster cluster =
        NginxCluster.of(NGINX + ", waivedProtections: ['nginx.ingress.kubernetes.io/*']")
            .put(web(""));
    RouteTableSpec bare = cluster.table(WEB).getSpec();

    cluster.put(web(annotations));

    assertThat(cluster.table(WEB).getSpec()).isEqualTo(bare);
    assertThat(cluster.reasons(WEB))
        .containsOnly("ProtectionWaived")
        .hasSameSizeAs(annotations.split(" & "));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "permanent-redirect=https://new.test",
        "configuration-snippet=return 301 https://new.test;",
        "server-snippet=return 410;"
      })
  void anIngressThatAnswersEveryRequestNeedsNoService(String annotations) {
    OfflineCluster cluster =
        NginxCluster.of(NGINX)
            .put(annotated(TestIngress.named("shop", "web").route(HOST, "/", "gone"), annotations));

    assertThat(cluster.problems(WEB)).isEmpty();
    assertThat(filters(cluster, "/").stepForAll()).isPresent();
  }

  @Test
  void aRedirectLeavesPassthroughItsBackend() {
    OfflineCluster cluster =
        NginxCluster.of(NGINX)
            .put(web("ssl-passthrough=true & permanent-redirect=https://shop.test"));

    assertThat(cluster.table(WEB).getSpec().streams())
        .singleElement()
        .satisfies(stream -> assertThat(stream.backends()).hasSize(1));
  }

  @Test
  void aRepeatedPathIsANoteOnlyWithIngressNginx() {
    OfflineCluster cluster = NginxCluster.of(PLAIN).put(web("").route(HOST, "/app", "next"));
    assertThat(cluster.reasons(WEB)).containsExactly("PathTaken");

    assertThat(cluster.withClass("ingressNginx: {}").reasons(WEB))
        .containsExactly("IgnoredByIngressNginx");
    assertThat(cluster.answer(HOST, "/app")).isEqualTo(SERVED);
  }
}
