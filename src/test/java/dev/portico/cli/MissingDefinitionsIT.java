package dev.portico.cli;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StoredNames;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StatusReport;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A kind that is gone lists as empty, which must not pass for a cluster without problems. */
class MissingDefinitionsIT {
  @Test
  void statusAndExplainNameWhatIsGone() {
    try (ControlPlane controlPlane =
        new ControlPlane(Processes.LOGS.resolve("MissingDefinitionsIT"))) {
      Cluster cluster = controlPlane.cluster();
      Supplier<List<Finding>> problems =
          () ->
              InProcessCli.against(cluster.kubeconfig(), "status -o json")
                  .as(StatusReport.class)
                  .problems();
      assertThat(problems.get()).extracting(Finding::reason).containsExactly("OperatorNotRunning");

      Ingress published =
          cluster.apply(
              TestIngress.named("default", "web")
                  .route("shop.test", "/", "web")
                  .finalizer(StoredNames.FINALIZER));
      cluster.setStatus(published, "{loadBalancer: {ingress: [{ip: 192.0.2.1}]}}");
      assertThat(problems.get())
          .extracting(Finding::reason)
          .containsExactly("OperatorNotRunning", "RouteTableMissing");

      cluster.kubectl("", "delete", "crd", "routetables.portico.dev").orThrow();
      eventually(
          () ->
              assertThat(problems.get())
                  .extracting(Finding::reason)
                  .containsExactly("OperatorNotRunning", "CrdMissing"));
      assertThat(problems.get().get(1).statement()).contains("routetables.portico.dev");
      assertThat(InProcessCli.explain(cluster.kubeconfig(), "http://shop.test/").links())
          .extracting(ChainLink::reason)
          .containsExactly("CrdMissing");
    }
  }
}
