package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.HOST;
import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static dev.portico.operator.ingress.nginx.NginxCluster.PLAIN;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.closed;
import static dev.portico.operator.ingress.nginx.NginxCluster.filters;
import static dev.portico.operator.ingress.nginx.NginxCluster.sibling;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.routing.Filter;
import dev.portico.routing.RequestStep;
import dev.portico.testing.OfflineCluster;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnippetsTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          more_set_headers "X-Frame-Options: DENY"; | ResponseHeaders
          proxy_hide_header X-Powered-By; | ResponseHeaders
          add_header Cache-Control public; | SuccessHeaders
          expires 1d; | SuccessHeaders
          proxy_set_header X-Team $namespace; | RequestHeaders
          if ($request_method = TRACE) { return 405; } | Steps
          rewrite ^/app/(.*)$ /$1 break; | Steps
          allow 192.0.2.0/24; deny all; | SourceRanges
          deny 192.0.2.0/24; | DeniedRanges
          deny all; | DeniedRanges
          """)
  void anIdiomBecomesAFilterOfItsOwnRoutes(String snippet, String kind) {
    OfflineCluster cluster =
        NginxCluster.of(NGINX).put(sibling()).put(web("configuration-snippet=" + snippet));

    assertThat(cluster.problems(WEB)).isEmpty();
    assertThat(filters(cluster, "/app").all())
        .map(each -> each.getClass().getSimpleName())
        .contains(kind);
    assertThat(filters(cluster, "/other").all())
        .map(each -> each.getClass().getSimpleName())
        .doesNotContain(kind);
  }

  @Test
  void aServerSnippetCoversTheHost() {
    OfflineCluster cluster =
        NginxCluster.of(NGINX)
            .put(sibling())
            .put(web("server-snippet=deny 192.0.2.0/24; location ~* /metrics { deny all; }"));

    assertThat(filters(cluster, "/other").find(Filter.DeniedRanges.class)).isPresent();
    assertThat(filters(cluster, "/other/Metrics").stepForAll().flatMap(RequestStep::status))
        .contains(403);
    assertThat(cluster.answer(HOST, "/other")).isEqualTo("shop/next:http");
  }

  @Test
  void aLocationIsRouteEnoughForAHostWithoutPaths() {
    Ingress ingress = web("server-snippet=location = /robots.txt { return 200 none; }").build();
    ingress.getSpec().getRules().get(0).setHttp(null);
    OfflineCluster cluster = NginxCluster.of(NGINX).put(ingress);

    assertThat(filters(cluster, "/robots.txt").stepForAll()).isPresent();
    assertThat(cluster.problems(WEB)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          configuration-snippet | expires 1d; sub_filter a b; | sub_filter a b | path
          configuration-snippet | if ($host = a.test) { set $a 1; } | set $a 1 | path
          configuration-snippet | if ($geoip_country_code = XX) { return 403; } | if ($geoip_country_code = XX) | path
          configuration-snippet | allow 192.0.2.0/24; deny 192.0.2.1; | deny 192.0.2.1 | path
          configuration-snippet | rewrite ^/a /b last; | rewrite ^/a /b last | path
          configuration-snippet | deny all | deny all | path
          portico.dev/source-ranges=192.0.2.0/24 & configuration-snippet | allow 192.0.2.1; deny all; | deny all | path
          server-snippet | location /a { proxy_pass http://b; } | proxy_pass http://b | host
          server-snippet | ssl_verify_client on; | ssl_verify_client on | host
          auth-url=http://next/ & auth-snippet | proxy_method POST; | proxy_method POST | path
          """)
  void anythingElseIsQuotedAndClosesItsScope(
      String key, String snippet, String quoted, String scope) {
    OfflineCluster cluster = NginxCluster.of(NGINX).put(sibling()).put(web(key + "=" + snippet));

    assertThat(cluster.problems(WEB))
        .singleElement()
        .asString()
        .contains("ProtectionNotEnforced", '"' + quoted + '"');
    assertThat(closed(cluster)).isEqualTo(scope);
  }

  @ParameterizedTest
  @CsvSource({
    "configuration-snippet, path",
    "server-snippet, host",
    "auth-url=http://next/ & auth-snippet, path"
  })
  void onlyAClassWithIngressNginxReadsThem(String key, String scope) {
    OfflineCluster cluster =
        NginxCluster.of(PLAIN).put(sibling()).put(web(key + "=proxy_set_header X-A b;"));

    assertThat(cluster.problems(WEB)).singleElement().asString().contains("ingressNginx: {}");
    assertThat(closed(cluster)).isEqualTo(scope);
  }

  @Test
  void aBackendIsVerifiedUnderTheSnippetsName() {
    OfflineCluster cluster =
        NginxCluster.of(NGINX)
            .put(
                web(
                    "backend-protocol=HTTPS & proxy-ssl-secret=ca & proxy-ssl-verify=on &"
                        + " configuration-snippet=proxy_ssl_name backend.test;"));

    assertThat(cluster.table(WEB).getSpec().backends())
        .singleElement()
        .extracting(each -> each.connection().serverName())
        .isEqualTo("backend.test");
  }
}
