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
import java.util.stream.Stream;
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
  void leasesLeaveTheWorkloadsPriorityLevelInAnyNamespace() {
    String manifests = Processes.run("", List.of("hack/manifests", "portico:1", "other")).orThrow();
    String schema =
        Stream.of(manifests.split("---\n", -1))
            .filter(each -> each.contains("kind: FlowSchema"))
            .findAny()
            .orElseThrow();
    assertThat(priorityLevelOf("portico-system:portico-agent", "leases"))
        .isEqualTo("leader-election");

    cluster.kubectl(schema, "apply", "--server-side", "-f", "-").orThrow();

    for (String account : List.of("other:portico-agent", "other:portico-operator")) {
      Cluster.eventually(
          () -> assertThat(priorityLevelOf(account, "leases")).isEqualTo("leader-election"));
    }
    assertThat(priorityLevelOf("other:portico-agent", "configmaps")).isEqualTo("workload-low");
    assertThat(Bundle.manifests())
        .isNotEmpty()
        .noneMatch(each -> each.path("kind").asText().equals("FlowSchema"));
    assertThat(Bundle.DIRECTORY.resolve("flow-schema.yaml")).content().contains("kind: FlowSchema");
  }

  /** The server names it in a header, also for a request that it then forbids. */
  private static String priorityLevelOf(String account, String resource) {
    String trace =
        cluster
            .kubectl(
                "",
                "get",
                resource,
                "any",
                "-n",
                "other",
                "-v=8",
                "--as=system:serviceaccount:" + account)
            .output();
    String uid = trace.replaceFirst("(?is).*X-Kubernetes-Pf-Prioritylevel-Uid: (\\S+).*", "$1");
    return cluster
        .kubectl(
            "",
            "get",
            "prioritylevelconfigurations",
            "-o=jsonpath={.items[?(@.metadata.uid=='" + uid + "')].metadata.name}")
        .orThrow();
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
