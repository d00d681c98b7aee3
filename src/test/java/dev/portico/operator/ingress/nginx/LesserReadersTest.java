package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.HOST;
import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static dev.portico.operator.ingress.nginx.NginxCluster.WEB;
import static dev.portico.operator.ingress.nginx.NginxCluster.sibling;
import static dev.portico.operator.ingress.nginx.NginxCluster.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.FirstReleaseForm;
import dev.portico.api.RouteTableSpec;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.HttpRequest;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.gcp.OfflineCloud;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What becomes of the new filters where they cannot act: in a cloud, and on the first release's
 * pods.
 */
class LesserReadersTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          whitelist-source-range=192.0.2.0/24 | ProtectionNotEnforced | path
          denylist-source-range=192.0.2.0/24 | ProtectionNotEnforced | path
          auth-type=basic & auth-secret=users | ProtectionNotEnforced | path
          auth-type=basic & auth-secret=users & satisfy=any & whitelist-source-range=192.0.2.0/24 | ProtectionNotEnforced | path
          auth-url=http://next/check | ProtectionNotEnforced | path
          configuration-snippet=deny all; | ProtectionNotEnforced | path
          backend-protocol=HTTPS & proxy-ssl-secret=ca | ProtectionNotEnforced | path
          auth-tls-secret=ca | ProtectionNotEnforced | host
          ssl-passthrough=true | ProtectionNotEnforced | host
          server-snippet=deny all; | ProtectionNotEnforced | host
          permanent-redirect=https://new.test$request_uri | UnsupportedAnnotation | path
          backend-protocol=FCGI | UnsupportedAnnotation | path
          upstream-vhost=inner.test | UnsupportedAnnotation | path
          server-alias=www.shop.test | UnsupportedAnnotation | nothing
          limit-rps=5 | NoEffect | nothing
          proxy-body-size=8m | NoEffect | nothing
          mirror-target=http://next/ | NoEffect | nothing
          default-backend=next | NoEffect | nothing
          affinity=cookie | NoEffect | nothing
          permanent-redirect=https://new.test | | nothing
          enable-cors=true | NoEffect | nothing
          proxy-read-timeout=600 | | nothing
          """)
  void aCloudClosesWhatItCannotEnforce(String annotations, String reason, String scope) {
    OfflineCluster cluster = new OfflineCloud(1).services("shop", "web", "next").cluster;
    Stream.of("users", "ca")
        .forEach(
            name ->
                cluster.store(
                    NginxCluster.secret(new ObjectKey("shop", name), NginxCluster.ISSUED)));
    cluster.put(web(annotations).ofClass("portico"));
    RouteTableSpec spec = cluster.table(WEB).getSpec();

    assertThat(cluster.reasons(WEB).stream().distinct())
        .isEqualTo(Stream.ofNullable(reason).toList());
    assertThat(spec.closedHosts()).isEqualTo(scope.equals("host") ? List.of(HOST) : List.of());
    assertThat(
            cluster
                .router()
                .route(HttpRequest.get(HOST, "/app"))
                .orElseThrow()
                .closedBy()
                .isPresent())
        .isEqualTo(!scope.equals("nothing"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          denylist-source-range=192.0.2.0/24 | path
          auth-type=basic & auth-secret=users | path
          auth-type=basic & auth-secret=users & satisfy=any & whitelist-source-range=192.0.2.0/24 | path
          auth-url=http://next/check | path
          configuration-snippet=if ($request_method = PUT) { return 403; } | path
          backend-protocol=HTTPS & proxy-ssl-secret=ca | path
          auth-tls-secret=ca | host
          server-snippet=deny 192.0.2.0/24; | host
          server-snippet=allow 192.0.2.0/24; deny all; | host
          server-snippet=location ~ /metrics { deny all; } | host
          use-regex=true & whitelist-source-range=192.0.2.0/24 | host
          ssl-passthrough=true | host
          whitelist-source-range=192.0.2.0/24 | nothing
          proxy-body-size=8m | nothing
          enable-cors=true | nothing
          limit-rps=5 | nothing
          affinity=cookie | nothing
          upstream-hash-by=$request_uri | nothing
          service-upstream=true | nothing
          mirror-target=http://next/ | nothing
          default-backend=next | nothing
          """)
  void oldPodsServeNoRuleWithoutItsProtectionAndLoseNoOther(String annotations, String scope) {
    OfflineCluster cluster = NginxCluster.of(NGINX).put(sibling()).put(web(annotations));
    assertThat(cluster.problems(WEB)).isEmpty();
    List<RouteTableSpec> specs =
        Stream.of(WEB, "shop/next")
            .map(key -> FirstReleaseForm.removed(cluster.table(key).getSpec()))
            .toList();

    Stream<String> served =
        specs.stream()
            .flatMap(
                spec ->
                    FirstReleaseForm.added(
                        spec,
                        host ->
                            specs.stream()
                                .filter(
                                    other ->
                                        !other.equals(spec)
                                            && FirstReleaseForm.protectedHosts(other)
                                                .anyMatch(host::equals))
                                .toList())
                        .routes()
                        .stream())
            .filter(route -> route.backend() != null)
            .map(FirstReleaseForm.Rule::path);

    assertThat(served)
        .isEqualTo(
            Map.of("nothing", List.of("/app", "/"), "path", List.of("/"), "host", List.of())
                .get(scope));
  }
}
