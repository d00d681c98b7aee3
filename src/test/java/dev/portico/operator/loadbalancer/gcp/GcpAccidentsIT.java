package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.RouteTable;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.GcpRig;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** One cluster through its accidents and to its end. Each test goes on from the one before. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class GcpAccidentsIT {
  private static final String HOST = "shop.test";

  private static GcpRig gcp;
  private static Cluster cluster;
  private static Ingress web;
  private static Ingress other;
  private static String address;
  private static PorticoProcess impatient;

  @BeforeAll
  static void serveAGroup() {
    gcp = new GcpRig("gcp-accidents");
    cluster = gcp.cluster;
    gcp.rig.operator().close();
    startImpatientOperator();
    gcp.addClass("gce", "", "");
    gcp.addServices("shop", "a", "b");
    cluster.apply(TestCertificates.ec(HOST).secret("shop", "tls"));
    web =
        cluster.apply(
            TestIngress.named("shop", "web")
                .ofClass("gce")
                .annotated("portico.dev/group", "all")
                .route(HOST, "/", "a")
                .tls("tls"));
    address = gcp.awaitAddress(web);
    other =
        cluster.apply(
            TestIngress.named("shop", "other")
                .ofClass("gce")
                .annotated("portico.dev/group", "all")
                .route(HOST, "/b", "b"));
    gcp.awaitAddress(other);
  }

  @AfterAll
  static void stop() throws Exception {
    impatient.close();
    gcp.close();
  }

  @Test
  @Order(1)
  void noAccidentChangesAnythingInTheCloud() {
    List<String> before = gcp.cloud.journal();
    String name = cluster.table(web).getSpec().attachments().get(0).loadBalancer();
    replace(cluster.table(other));
    replace(cluster.loadBalancer(name));
    gcp.objects().forEach(cluster::delete);
    eventually(
        () ->
            assertThat(gcp.objects())
                .isNotEmpty()
                .hasSameSizeAs(gcp.cloud.made())
                .allMatch(object -> ObservedObject.of(object).isApplied()));

    cluster.delete(Manifests.loadBalancerClass("gce", ""));
    cluster.awaitCondition(web, "Ready", "ClassMissing");
    cluster.delete(cluster.loadBalancer(name));
    gcp.addClass("gce", "", "");
    cluster.awaitReady(web, other);

    cluster.kubectl("", "delete", "--kustomize", "crds", "--wait=false").orThrow();
    eventually(
        () ->
            assertThat(Stream.of(cluster.table(web), cluster.table(other)))
                .allMatch(RouteTable::isMarkedForDeletion));
    // As an administrator might, to get the CRDs' deletion unstuck.
    for (RouteTable table :
        cluster.client().resources(RouteTable.class).inAnyNamespace().list().getItems()) {
      cluster
          .client()
          .resource(table)
          .patch(PatchContext.of(PatchType.JSON_MERGE), "{\"metadata\":{\"finalizers\":null}}");
    }
    cluster.kubectl(
        "",
        "patch",
        "loadbalancer",
        name,
        "--type=merge",
        "-p",
        "{\"metadata\":{\"finalizers\":null}}");
    cluster.kubectl("", "delete", "--kustomize", "crds", "--ignore-not-found").orThrow();
    // Longer than the sweep's period.
    Cluster.steadily(
        Duration.ofSeconds(11), () -> assertThat(gcp.cloud.journal()).isEqualTo(before));
    gcp.rig.controlPlane.install();
    gcp.addClass("gce", "", "");
    cluster.awaitReady(web, other);
    assertThat(cluster.addresses(web)).containsExactly(address);
    assertThat(gcp.cloud.journal()).isEqualTo(before);
  }

  @Test
  @Order(2)
  void cleanupRefusesWhileTheOperatorRuns() {
    Processes.Result result = cleanup("", "--yes");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.output().lines())
        .singleElement()
        .asString()
        .contains("The operator is running");
  }

  @Test
  @Order(3)
  void theSweepRemovesAnOrphanAndNothingElse() {
    List<String> before = gcp.cloud.made();
    cluster
        .kubectl(
            """
            apiVersion: compute.cnrm.cloud.google.com/v1beta1
            kind: ComputeAddress
            metadata:
              name: portico-orphan
              labels: {portico.dev/cloud-owner: gone}
              annotations:
                cnrm.cloud.google.com/project-id: test-project
                cnrm.cloud.google.com/state-into-spec: absent
                cnrm.cloud.google.com/deletion-policy: abandon
            spec: {location: global}
            """,
            "create",
            "-n",
            GcpRig.NAMESPACE,
            "-f",
            "-")
        .orThrow();
    eventually(
        () ->
            assertThat(gcp.cloud.journal())
                .contains("delete " + FakeCloud.global("addresses", "portico-orphan")));
    assertThat(gcp.cloud.made()).isEqualTo(before);
    assertThat(impatient.log("Nothing wants")).hasSize(1);
  }

  @Test
  @Order(4)
  void cleanupListsAndAsksAndCanLeaveTheCloudResources() {
    impatient.stop();
    List<String> before = gcp.cloud.journal();
    Processes.Result declined = cleanup("no\n");
    assertThat(declined.status()).as(declined.output()).isEqualTo(1);
    assertThat(declined.output())
        .contains(
            "ComputeURLMap",
            "and its cloud resource",
            "release Ingress shop/web",
            "Nothing was changed");
    assertThat(cluster.table(web)).isNotNull();

    cleanup("yes\n", "--abandon").orThrow();
    assertThat(gcp.names()).isEmpty();
    assertThat(gcp.cloud.journal()).isEqualTo(before);
  }

  @Test
  @Order(5)
  void aNewInstallationAdoptsThemAndCleanupRemovesEverything() {
    gcp.rig.addClass("edge", Rig.HAPROXY);
    startImpatientOperator();
    assertThat(gcp.awaitAddress(web)).isEqualTo(address);
    cluster.awaitReady(other);
    eventually(() -> assertThat(cluster.own(Deployment.class, "haproxy-edge")).isNotNull());
    impatient.stop();

    assertThat(cleanup("", "--yes").orThrow()).endsWith("Done.\n");
    assertThat(gcp.cloud.made()).isEmpty();
    assertThat(gcp.cloud.mistakes()).isEmpty();
    assertThat(gcp.names()).isEmpty();
    assertThat(
            cluster
                .kubectl(
                    "",
                    "get",
                    "routetables,loadbalancers,deployments,secrets,pdb",
                    "-A",
                    "-o",
                    "name")
                .orThrow()
                .lines())
        .containsExactlyInAnyOrder(
            "deployment.apps/portico-operator",
            "poddisruptionbudget.policy/portico-operator",
            "secret/tls");
    assertThat(cluster.reread(web).getFinalizers()).isEmpty();
    assertThat(cluster.reread(web).getMetadata().getAnnotations())
        .containsOnlyKeys("portico.dev/group");
    assertThat(cluster.addresses(web)).isEmpty();
  }

  private static void replace(HasMetadata object) {
    cluster.delete(object);
    eventually(
        () ->
            assertThat(cluster.reread(object).getMetadata().getUid())
                .isNotEqualTo(object.getMetadata().getUid()));
    cluster.awaitReady(web, other);
  }

  /** Without a grace period, so that only the sweep's own judgement protects the cloud. */
  private static void startImpatientOperator() {
    impatient =
        new PorticoProcess(
            Processes.LOGS.resolve("gcp-impatient"),
            gcp.rig.controlPlane.kubeconfigOf("portico-operator", gcp.rig.proxy.url()),
            Map.of("POD_NAME", "operator-0", "PORTICO_ORPHAN_GRACE", "0s"),
            "operator");
  }

  private static Processes.Result cleanup(String input, String... options) {
    List<String> command = new ArrayList<>(List.of("env", "KUBECONFIG=" + cluster.kubeconfig()));
    command.addAll(PorticoProcess.command("cleanup"));
    command.addAll(List.of(options));
    return Processes.run(input, command);
  }
}
