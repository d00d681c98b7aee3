package dev.portico.cli.cleanup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StoredNames;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Manifests;
import dev.portico.testing.NodeAgents;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What an operator that is gone has left of pools, monitors and agents. */
class CleanupIT {
  private static final String CONDITIONS =
      """
      {"status": {"conditions": [
        {"type": "portico.dev/Ours", "status": "True", "reason": "A", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"},
        {"type": "Theirs", "status": "True", "reason": "A", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}
      """;

  @Test
  void finalizersAndConditionsGoButTheAgentsStay() {
    try (ControlPlane controlPlane = new ControlPlane(Processes.LOGS.resolve("CleanupIT"))) {
      Cluster cluster = controlPlane.cluster();
      cluster
          .kubectl("", "apply", "-f", "examples/pool.yaml", "-f", "examples/node-agent.yaml")
          .orThrow();
      for (String held : List.of("addresspool/default", "nodeagent/cluster")) {
        cluster
            .kubectl(
                "",
                "patch",
                held,
                "--type=merge",
                "-p",
                "{\"metadata\": {\"finalizers\": [\"portico.dev/cleanup\"]}}")
            .orThrow();
      }
      List<String> foreign = List.of("service/kubernetes", "apiservice/v1.apps");
      foreign.forEach(
          each ->
              cluster
                  .kubectl("", "patch", each, "--subresource=status", "-p", CONDITIONS)
                  .orThrow());

      cluster.kubectl("", "annotate", "service/kubernetes", "portico.dev/assignment=x").orThrow();

      Secret tenants = Manifests.oauthClient("default", "labelled", "secret");
      tenants.getMetadata().getLabels().put(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY);
      cluster.apply(tenants);

      Processes.Result result =
          Processes.run(
              "",
              Stream.concat(
                      Stream.of("env", "KUBECONFIG=" + cluster.kubeconfig()),
                      PorticoProcess.command("cleanup", "--yes").stream())
                  .toList());

      assertThat(result.status()).as(result.output()).isOne();
      assertThat(result.output())
          .contains("release AddressPool default", "kubectl delete nodeagent");
      assertThat(cluster.kubectl("", "get", "addresspool/default", "-ojson").orThrow())
          .doesNotContain(StoredNames.FINALIZER);
      assertThat(new NodeAgents(cluster).get().getFinalizers())
          .containsExactly(StoredNames.FINALIZER);
      assertThat(cluster.kubectl("", "get", "service/kubernetes", "-ojson").orThrow())
          .doesNotContain("portico.dev/assignment");
      assertThat(cluster.reread(tenants)).isNotNull();
      for (String each : foreign) {
        assertThat(
                cluster
                    .kubectl("", "get", each, "-ojsonpath={.status.conditions[*].type}")
                    .orThrow())
            .contains("Theirs")
            .doesNotContain("portico");
      }
    }
  }
}
