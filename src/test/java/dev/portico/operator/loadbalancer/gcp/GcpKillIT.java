package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StatusCondition;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.GcpRig;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each operator gets one write to a Config Connector object or its Secret, and is then killed. */
@Tag("slow")
class GcpKillIT {
  private static final String HOST = "shop.test";

  private final AtomicReference<FaultProxy.Request> allowed = new AtomicReference<>();
  private GcpRig gcp;
  private int kills;

  @Test
  void createRotateAndDeleteLeaveNoOrphanAndNoBrokenReference() throws Exception {
    try (GcpRig rig = new GcpRig("gcp-kill")) {
      gcp = rig;
      Cluster cluster = gcp.cluster;
      gcp.rig.proxy.fail(
          request ->
              request.isWrite()
                  && request.uri().contains("/" + GcpRig.NAMESPACE + "/")
                  && !allowed.compareAndSet(null, request),
          FaultProxy.Fault.status(409, "Conflict", null));
      gcp.addClass("gce", "", "");
      gcp.addServices("shop", "a");
      cluster.apply(TestCertificates.ec(HOST).secret("shop", "tls"));
      Ingress web =
          cluster.apply(
              TestIngress.named("shop", "web").ofClass("gce").route(HOST, "/", "a").tls("tls"));
      killUntil(
          () -> StatusCondition.holds(cluster.table(web).statusOrEmpty().conditions(), "Ready"));
      String address = cluster.addresses(web).get(0);
      List<String> names = gcp.names();
      assertThat(kills).isGreaterThanOrEqualTo(names.size());

      TestCertificates.Issued renewed = TestCertificates.ec(HOST);
      cluster.apply(renewed.secret("shop", "tls"));
      killUntil(
          () ->
              gcp.traffic.certificates(address).equals(List.of(renewed.certificatePem()))
                  && gcp.names().size() == names.size());

      cluster.delete(web);
      killUntil(() -> cluster.reread(web) == null);
      assertThat(gcp.names()).isEmpty();
      assertThat(gcp.cloud.made()).isEmpty();
      assertThat(gcp.cloud.mistakes()).isEmpty();
    }
  }

  private void killUntil(BooleanSupplier done) {
    while (true) {
      eventually(() -> assertThat(allowed.get() != null || done.getAsBoolean()).isTrue());
      if (allowed.get() == null) {
        return;
      }
      gcp.rig.operator().close();
      assertThat(kills++).isLessThan(120);
      allowed.set(null);
      gcp.rig.startOperator();
    }
  }
}
