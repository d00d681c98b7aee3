package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClosedPathsTest {
  @ParameterizedTest
  @CsvSource({
    "portico.dev/source-ranges, 192.0.2.0/24, /api/(admin|staff), /api/staff/x",
    "portico.dev/source-ranges, 192.0.2.0/24, /(admin|staff)(/|$)(.*), /admin",
    "portico.dev/source-ranges, 192.0.2.0/24, /api/v[12]/admin, /api/v2/admin",
    "portico.dev/https-redirect, true, /admin(/|$)(.*), /admin",
    "kubernetes.io/ingress.allow-http, false, /admin/.*, /admin/x"
  })
  void anOlderOpenRuleDoesNotTakeAProtectedPatternsRequests(
      String key, String value, String pattern, String path) {
    OfflineCluster cluster =
        new OfflineCluster()
            .services("shop", "web")
            .put(
                TestIngress.named("shop", "open")
                    .route("a.test", "/", "web")
                    .route("a.test", "/api", "web"))
            .put(
                TestIngress.named("shop", "protected")
                    .annotated(key, value)
                    .route("a.test", "ImplementationSpecific", pattern, "web"));

    assertThat(cluster.answer("a.test", path)).isEqualTo("503");
    assertThat(cluster.answer("a.test", "/api/public")).isEqualTo("shop/web:http");
  }
}
