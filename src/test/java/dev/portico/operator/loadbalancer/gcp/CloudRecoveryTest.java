package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.OfflineCloud;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CloudRecoveryTest {
  private static final String WEB = "shop/web";

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void aFailureIsShownUntilTheFixedBackendServes(long seed) {
    OfflineCloud gcp = new OfflineCloud(seed).services("shop", "a", "b");
    TestIngress web = TestIngress.named("shop", "web").route("a.test", "/", "a");
    gcp.put(web).cloud.limit("backendServices", 0);
    assertThat(gcp.put(web.route("b.test", "/", "b")).reasons(WEB)).contains("CloudFailure");

    gcp.always(
        () -> {
          if (gcp.reasons(WEB).isEmpty()) {
            assertThat(gcp.answer(WEB, "b.test", "/")).isEqualTo("shop/b:http");
          }
        });
    gcp.cloud.lift("backendServices");

    assertThat(gcp.settle().reasons(WEB)).isEmpty();
  }
}
