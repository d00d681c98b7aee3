package dev.portico.cli;

import static dev.portico.cli.InProcessCli.against;
import static dev.portico.cli.MigrateCommandTest.verdicts;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.LoadBalancerClass;
import dev.portico.cli.report.MigrationReport;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.TestCertificates;
import io.fabric8.kubernetes.api.model.Secret;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** migrate against the real API server, as accounts that may only read. */
class MigrateIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static final String MIGRATE = "migrate --ingress-class old-nginx";
  private static final String OLD =
      MigrateCommandTest.fixture("ingress-nginx") + "---\n" + MigrateCommandTest.fixture("metallb");
  private static final String CRD =
      """
      ---
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: %1$s.metallb.io}
      spec:
        group: metallb.io
        scope: Namespaced
        names: {plural: %1$s, kind: %2$s}
        versions:
          - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
      """;
  private static final String CRDS =
      CRD.formatted("ipaddresspools", "IPAddressPool")
          + CRD.formatted("l2advertisements", "L2Advertisement");
  private static final String READER =
      """
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: %1$s, namespace: %2$s}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: %1$s}
      rules: [{apiGroups: ["*"], resources: [%3$s], verbs: [get, list]}]
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: %4$s
      metadata: {name: %1$s, namespace: old-shop}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %1$s}
      subjects: [{kind: ServiceAccount, name: %1$s, namespace: %2$s}]
      """;
  private static final Secret TLS = TestCertificates.ec("shop.old.test").secret("old-shop", "tls");

  private static FaultProxy proxy;

  @BeforeAll
  static void install() {
    Stream.of("old-nginx", "old-shop", "old-blog").forEach(CLUSTER::namespace);
    CLUSTER.kubectl(CRDS, "create", "-f", "-").orThrow();
    CLUSTER.awaitCrds();
    CLUSTER.kubectl(OLD, "create", "-f", "-").orThrow();
    CLUSTER.apply(TLS);
    proxy = new FaultProxy(RIG.controlPlane.port());
  }

  @AfterAll
  static void remove() {
    proxy.close();
    CLUSTER.kubectl(OLD + CRDS, "delete", "--wait=false", "-f", "-").orThrow();
  }

  private static Path reader(String name, String resources, String binding) {
    CLUSTER
        .kubectl(READER.formatted(name, Cluster.SYSTEM, resources, binding), "create", "-f", "-")
        .orThrow();
    return RIG.controlPlane.kubeconfigOf(name, proxy.url());
  }

  @Test
  void aReaderGetsTheReportAndManifestsThatTheServerAccepts() {
    Path reader = reader("migrate-reader", "'*'", "ClusterRoleBinding");
    MigrationReport ofFiles = MigrateCommandTest.report(OLD);
    eventually(
        () -> {
          MigrationReport live = against(reader, MIGRATE + " -o json").as(MigrationReport.class);
          assertThat(live.manifests()).hasSize(3).isEqualTo(ofFiles.manifests());
          assertThat(verdicts(live)).hasSize(3).isEqualTo(verdicts(ofFiles));
          assertThat(live.unknown()).isEmpty();
        });

    InProcessCli.Result printed = against(reader, MIGRATE + " -o yaml");

    assertThat(
            CLUSTER
                .kubectl(printed.out(), "apply", "--dry-run=server", "--validate=strict", "-f", "-")
                .orThrow())
        .hasLineCount(3);
    assertThat(printed.out() + printed.err() + against(reader, MIGRATE).out())
        .doesNotContain(TLS.getData().values());
    assertThat(proxy.requests(FaultProxy.Request::isWrite)).isEmpty();
    assertThat(proxy.requests(request -> request.uri().contains("/secrets")))
        .isNotEmpty()
        .allMatch(request -> request.uri().endsWith("/old-shop/secrets/tls"));
  }

  @Test
  void aTeamWithoutSecretsOrTheControllerGetsItsOwnReport() {
    Path team = reader("migrate-team", "ingresses, services", "RoleBinding");
    eventually(
        () -> {
          MigrationReport report =
              against(team, "migrate -n old-shop -o json").as(MigrationReport.class);
          assertThat(verdicts(report))
              .containsExactly("old-shop/firewalled BLOCKED", "old-shop/plain WORKS");
          assertThat(report.unknown()).contains("You may not get secrets in namespace old-shop.");
        });
  }

  @Test
  void aClassesStatusFollowsTheConfigMapThatItNames() {
    LoadBalancerClass edge =
        Manifests.loadBalancerClass(
            "migrated",
            "haproxy: {}, sharing: PerIngress, ingressNginx: {configMap: {namespace: old-nginx,"
                + " name: later}}");
    BiConsumer<String, String> await =
        (type, reason) ->
            CLUSTER.awaitCondition(
                () -> CLUSTER.reread(edge),
                each -> each.statusOrEmpty().conditions(),
                type,
                reason);
    CLUSTER.apply(edge);
    await.accept("Ready", "InvalidSetting");

    CLUSTER
        .kubectl(
            "", "create", "configmap", "later", "-n", "old-nginx", "--from-literal=use-gzip=true")
        .orThrow();

    await.accept("SettingsApplied", "NoEffect");
    await.accept("Ready", "Ready");
    CLUSTER.delete(edge);
  }

  @Test
  @Tag("slow") // on the JVM; make native-smoke includes it
  void theExecutableGivesTheSameAnswers() {
    for (String format : List.of("", " -o json", " -o yaml")) {
      String command = MIGRATE + format + " --kubeconfig " + CLUSTER.kubeconfig();
      assertThat(Executable.run(Map.of(), command.split(" ")))
          .isEqualTo(InProcessCli.run("", command.split(" ")));
    }
  }
}
