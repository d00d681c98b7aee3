package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static dev.portico.operator.ingress.nginx.NginxCluster.PLAIN;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.closed;
import static dev.portico.operator.ingress.nginx.NginxCluster.filters;
import static dev.portico.operator.ingress.nginx.NginxCluster.sibling;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.RouteFilter;
import dev.portico.routing.Filter;
import dev.portico.testing.OfflineCluster;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an annotation may name outside its own namespace. */
class NginxReferencesTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          auth-type=basic & auth-secret=team/users | path
          auth-tls-secret=team/ca | host
          backend-protocol=HTTPS & proxy-ssl-secret=team/ca | path
          """)
  void aSecretOfAnotherNamespaceNeedsTheClasssConsent(String annotations, String scope) {
    OfflineCluster cluster = NginxCluster.of(NGINX).put(sibling()).put(web(annotations));
    assertThat(closed(cluster)).isEqualTo(scope);
    assertThat(cluster.problems(WEB))
        .singleElement()
        .asString()
        .contains("another namespace", "allowCrossNamespaceResources");
    assertThat(new KubernetesSerialization().asJson(cluster.table(WEB).getSpec()))
        .doesNotContain("team/", "CERTIFICATE");

    cluster.withClass("ingressNginx: {allowCrossNamespaceResources: true}");
    assertThat(closed(cluster)).isEqualTo("nothing");
    assertThat(cluster.problems(WEB)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://127.0.0.1/",
        "http://localhost:8080/",
        "http://a.localhost./",
        "http://169.254.1.1/",
        "http://0.0.0.0/",
        "http://2130706433/",
        "http://0x7f.1/",
        "http://[::1]/",
        "https://kubernetes.default.svc/",
        "https://kubernetes.default/",
        "https://kubernetes.default.svc.cluster.local/",
        "https://192.0.2.1:6443/",
        "https://node.test:10250/",
        "http://node.test:2379/",
        "http://user@next/",
        "http://$http_x_target/",
        "http://$host:8080/",
        "http://$host.evil.test/",
        "file:///a"
      })
  void aForbiddenUrlIsNeverCalled(String url) {
    OfflineCluster cluster = NginxCluster.of(NGINX + ", allowExternalName: true").put(sibling());

    assertThat(closed(cluster.put(web("auth-url=" + url)))).isEqualTo("path");
    assertThat(cluster.table(WEB).getSpec().allFilters().flatMap(RouteFilter::subrequests))
        .isEmpty();

    assertThat(closed(cluster.put(web("mirror-target=" + url)))).isEqualTo("nothing");
    assertThat(cluster.table(WEB).getSpec().allFilters().flatMap(RouteFilter::subrequests))
        .isEmpty();
    assertThat(cluster.reasons(WEB)).containsExactly("InvalidAnnotation");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          http://next/check | nothing
          http://next.shop.svc.cluster.local/check | nothing
          https://$host/oauth2/auth | nothing
          https://shop.test/oauth2/auth | nothing
          http://next:81/check | path
          http://next.team.svc/check | path
          https://login.test/check | path
          http://192.0.2.1/check | path
          """)
  void aUrlBeyondTheTenantsOwnNeedsTheClasssConsent(String url, String without) {
    OfflineCluster cluster = NginxCluster.of(PLAIN).put(sibling()).put(web("auth-url=" + url));
    assertThat(closed(cluster)).isEqualTo(without);

    for (String consent : List.of("allowExternalName: true", "ingressNginx: {}")) {
      assertThat(filters(cluster.withClass(consent), "/app").find(Filter.ExternalAuth.class))
          .as(consent)
          .isPresent();
      assertThat(cluster.problems(WEB)).isEmpty();
    }
  }
}
