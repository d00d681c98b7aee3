package dev.portico.cli.explain.url;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli;
import dev.portico.cli.report.Explanation;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.client.utils.Serialization;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxyResponsesTest {
  @ParameterizedTest
  @CsvSource({
    "haproxy, true, /lost, 503",
    "haproxy, true, /unrouted, 404",
    "haproxy, false, /lost, 403",
    "gcp, true, /lost, 502",
    "gcp, true, /unrouted, 502",
    "gcp, false, /lost,"
  })
  void eachProviderHasItsOwn(String provider, String allowHttp, String path, Integer status) {
    String ingress =
        Serialization.asYaml(
            TestIngress.named("default", "web")
                .route("shop.test", "/lost", "missing")
                .annotated("kubernetes.io/ingress.allow-http", allowHttp)
                .build());
    String command = "explain shop.test" + path + " -f - -o json --provider " + provider;

    Explanation explanation = InProcessCli.run(ingress, command.split(" ")).as(Explanation.class);

    assertThat(explanation.status()).isEqualTo(status);
  }
}
