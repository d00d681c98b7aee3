package dev.portico.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import dev.portico.testing.TestData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a real API server makes of the manifests that Portico ships. */
class InstallIT {
  private static ControlPlane controlPlane;
  private static Cluster cluster;

  @BeforeAll
  static void start() {
    controlPlane = new ControlPlane(Processes.LOGS.resolve("InstallIT"));
    cluster = controlPlane.cluster();
  }

  @AfterAll
  static void stop() {
    controlPlane.close();
  }

  @Test
  void theCsvIsValidUnderOlmsOwnCrd() {
    Optional<Path> olm = TestData.folder("olm");
    assumeTrue(olm.isPresent(), "needs OLM's CRD in PORTICO_TEST_DATA; see docs/developing.md");
    String crd = olm.get().resolve("clusterserviceversions.yaml").toString();
    cluster.kubectl("", "create", "-f", crd).orThrow();
    cluster.awaitCrds();

    assertThat(tryOut("", Bundle.CSV_FILE.toString())).contains("portico.v");
  }

  @Test
  void everyExampleIsAccepted() throws IOException {
    for (JsonNode example : Bundle.examples()) {
      assertThat(tryOut(example.toString(), "-")).contains(example.at("/metadata/name").asText());
    }
    for (Path file : Bundle.files(Path.of("examples"))) {
      assertThat(tryOut("", file.toString())).contains("server dry run").doesNotContain("Warning");
    }
  }

  @Test
  void theOperatorMeetsTheRestrictedProfileInAnyNamespace() {
    String manifests =
        Processes.run("", List.of("hack/manifests", "registry.example.com/portico:1", "strict"))
            .orThrow();
    cluster.namespace("strict");
    cluster
        .kubectl("", "label", "namespace", "strict", "pod-security.kubernetes.io/warn=restricted")
        .orThrow();

    assertThat(manifests).doesNotContain("portico-system", "localhost/portico");
    assertThat(tryOut(manifests, "-"))
        .contains("deployment.apps/portico-operator")
        .doesNotContain("Warning");
  }

  @Test
  void theOpenShiftRoleIsBoundToTheAgentInAnyNamespace() throws IOException {
    cluster.namespace("elsewhere");
    String objects = Files.readString(Path.of("kubernetes/openshift/agent-scc.yaml"));
    // Only OpenShift knows the first of them.
    String rights = objects.substring(objects.indexOf("---"));
    cluster.kubectl(rights, "apply", "--namespace=elsewhere", "-f", "-").orThrow();

    Cluster.eventually(
        () ->
            assertThat(
                    cluster
                        .kubectl(
                            "",
                            "auth",
                            "can-i",
                            "--list",
                            "--namespace=elsewhere",
                            "--as=system:serviceaccount:elsewhere:portico-agent")
                        .orThrow())
                .contains("securitycontextconstraints"));
  }

  private static String tryOut(String input, String file) {
    return cluster
        .kubectl(
            input,
            "apply",
            "--server-side",
            "--force-conflicts",
            "--dry-run=server",
            "--validate=strict",
            "-f",
            file)
        .orThrow();
  }
}
