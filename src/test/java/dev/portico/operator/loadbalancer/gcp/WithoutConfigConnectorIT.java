package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.configconnector.Compute;
import dev.portico.testing.Cluster;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import org.junit.jupiter.api.Test;

class WithoutConfigConnectorIT {
  @Test
  void anIngressSaysWhatIsMissingAndNothingIsWrittenOrLogged() {
    Rig rig = Rig.shared();
    Cluster cluster = rig.cluster;
    rig.addClass("cloudless", "gcp: {" + OfflineCloud.SETTINGS + "}");
    Ingress ingress =
        cluster.apply(
            TestIngress.named(cluster.namespace("cloudless"), "web")
                .ofClass("cloudless")
                .route("shop.test", "/", "a"));
    assertThat(cluster.awaitCondition(ingress, "Accepted", "ConfigConnectorMissing").message())
        .contains("Install Config Connector");
    cluster.deleteAndWait(ingress);
    assertThat(
            rig.proxy.requests(
                request -> request.isWrite() && request.uri().contains(Compute.GROUP)))
        .isEmpty();
    assertThat(rig.operator().log(Compute.GROUP)).isEmpty();
  }
}
