package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.GCP;
import static dev.portico.operator.ingress.nginx.NginxCluster.HOST;
import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.filters;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.portico.api.RouteRule;
import dev.portico.api.RouteTableSpec;
import dev.portico.problem.Parsed;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.RouteTarget;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No text in an annotation makes the translator throw, or write what the pods would refuse. */
class TenantTextTest {

  private static final int ROUNDS = 1500;

  private static final List<String> PIECES =
      List.of(
          "true",
          "0",
          "10",
          "-1",
          "2147483647",
          "99999999999999999999",
          "8m",
          "9999999999g",
          "any",
          "on",
          "cookie",
          "FCGI",
          "next",
          "ca",
          "shop/",
          "/",
          "/a",
          "..",
          "//",
          "%",
          "%zz",
          "?",
          "#",
          "$",
          "$1",
          "$9",
          "${",
          "$host",
          "$request_uri",
          "$http_x_a",
          "{",
          "}",
          "{host}",
          "(",
          ")",
          "(.*)",
          "[",
          "*",
          "+",
          "|",
          "\\",
          "^",
          "~",
          "\"",
          "'",
          " ",
          ",",
          ";",
          ":",
          "=",
          "\n",
          "\r",
          "\0",
          "\u00e9",
          "\ud83d",
          "http://",
          "https://a.test",
          "*.a.test",
          ":99999",
          "192.0.2.0/24",
          "::/0",
          "X-A",
          "Host",
          "Content-Length",
          "a".repeat(300),
          "b".repeat(5000));

  /** Each @ is filled in. */
  private static final List<String> DIRECTIVES =
      List.of(
          "@",
          "@ @;",
          "return @;",
          "return 301 @;",
          "return 200 '@';",
          "rewrite @ @ break;",
          "rewrite '@' '@' permanent;",
          "if (@) { return 403; }",
          "if ($host ~ '@') { return 302 @; }",
          "if ($uri = '@') { return 444; }",
          "location @ { deny all; }",
          "location ~ '@' { return 200 @; }",
          "location = /@ { default_type @; return 200; }",
          "more_set_headers '@: @';",
          "more_set_headers 'X-A: @';",
          "more_clear_headers @;",
          "add_header @ @;",
          "proxy_set_header @ @;",
          "proxy_set_header X-A '@';",
          "expires @;",
          "allow @; deny all;",
          "deny @;",
          "proxy_ssl_name @; proxy_ssl_server_name on;",
          "auth_request_set $a $upstream_http_a; proxy_set_header @ $a;");

  /** Without these, most of the others would not be read. */
  private static final List<String> SWITCHES =
      List.of(
          "",
          "auth-type=basic & auth-secret=users & auth-tls-secret=ca & limit-rps=1 & limit-rpm=1 &"
              + " affinity=cookie & enable-cors=true",
          "auth-url=http://next/ & auth-signin=https://a.test/ & mirror-target=http://next/ &"
              + " default-backend=next & use-regex=true",
          "backend-protocol=HTTPS & proxy-ssl-secret=ca & proxy-ssl-verify=on &"
              + " permanent-redirect=https://a.test",
          "backend-protocol=FCGI & rewrite-target=/$1",
          "canary=true & canary-by-header=X-A & affinity=cookie");

  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  private final Random random = new Random(21);

  @ParameterizedTest
  @ValueSource(strings = {NGINX, GCP})
  void everyTableCanBeRead(String classSpec) {
    OfflineCluster cluster = NginxCluster.of(classSpec);
    List<String> names =
        NginxAnnotations.ALL.stream()
            .filter(
                row ->
                    row.fate() == NginxAnnotations.Fate.HONOURED
                        || row.fate() == NginxAnnotations.Fate.PROTECTS)
            .flatMap(row -> row.names().stream())
            .toList();
    for (int round = 0; round < ROUNDS; round++) {
      TestIngress builder =
          web(pick(SWITCHES))
              .route(HOST, "ImplementationSpecific", "/" + (round % 4 == 0 ? text() : "b/"), "web");
      for (int i = 0; i < 3; i++) {
        builder.annotated(NginxAnnotations.PREFIX + pick(names), text());
      }
      if (random.nextBoolean()) {
        builder.annotated(
            NginxAnnotations.PREFIX + pick(List.of("server", "configuration", "auth")) + "-snippet",
            Pattern.compile("@")
                .matcher(pick(DIRECTIVES))
                .replaceAll(unused -> Matcher.quoteReplacement(text())));
      }
      Ingress ingress = builder.build();

      assertThatCode(() -> assertReadable(cluster.put(ingress).table(WEB).getSpec()))
          .as(() -> ingress.getMetadata().getAnnotations() + " " + ingress.getSpec())
          .doesNotThrowAnyException();
    }
  }

  private static void assertReadable(RouteTableSpec spec) {
    assertThat(JSON.clone(spec)).isEqualTo(spec);
    Stream.concat(
            Stream.of(spec.filters(), spec.hostFilters()),
            spec.rules().stream().map(RouteRule::filters))
        .forEach(
            filters -> assertThat(RouteFilters.parse(filters)).isInstanceOf(Parsed.Valid.class));
    spec.matches()
        .forEach(match -> assertThat(RequestMatch.parse(match)).isInstanceOf(Parsed.Valid.class));
    spec.services()
        .forEach(
            service ->
                assertThat(RouteTarget.of("shop", service, spec.settingsOf(service), true))
                    .isNotEqualTo(RouteTarget.UNAVAILABLE));
  }

  private String text() {
    return Stream.generate(() -> pick(PIECES))
        .limit(1 + random.nextInt(3))
        .collect(Collectors.joining());
  }

  private String pick(List<String> all) {
    return all.get(random.nextInt(all.size()));
  }
}
