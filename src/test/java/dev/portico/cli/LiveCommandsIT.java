package dev.portico.cli;

import static dev.portico.cli.InProcessCli.against;
import static dev.portico.cli.InProcessCli.cause;
import static dev.portico.cli.InProcessCli.explain;
import static dev.portico.cli.InProcessCli.link;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli.Result;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StatusReport;
import dev.portico.testing.Cluster;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** explain and status against the real API server and operator, as users with different rights. */
class LiveCommandsIT {
  private static final String NAME = "cli";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static final Path ADMIN = CLUSTER.kubeconfig();
  private static final String SERVER = "https://127.0.0.1:" + RIG.controlPlane.port();
  private static final Ingress WEB =
      TestIngress.named(NAME, "web")
          .ofClass(NAME)
          .route("cli.test", "/", "web")
          .route("cli.test", "/gone", "gone")
          .route("odd.cli.test", "/", "web")
          .tls("tls", "cli.test", "odd.cli.test")
          .build();

  private static Rig.HaproxyProcess haproxy;

  @BeforeAll
  static void deploy() {
    CLUSTER.namespace(NAME);
    RIG.addClass(NAME, Rig.HAPROXY);
    RIG.addBackend(NAME, "web");
    CLUSTER.apply(TestCertificates.ec("cli.test").secret(NAME, "tls"), WEB);
    haproxy = RIG.startHaproxy(NAME);
    eventually(() -> assertThat(cause(explain(ADMIN, "https://cli.test/"))).isEqualTo("OK"));
  }

  @AfterAll
  static void remove() {
    CLUSTER.deleteAndWait(WEB);
    haproxy.close();
  }

  /** Someone who may read these resources in the one namespace. */
  private static Path tenant(String name, String resources) {
    CLUSTER.kubectl("", "create", "serviceaccount", name, "-n", Cluster.SYSTEM).orThrow();
    CLUSTER
        .kubectl(
            "", "create", "role", name, "-n", NAME, "--verb=get,list", "--resource=" + resources)
        .orThrow();
    CLUSTER
        .kubectl(
            "",
            "create",
            "rolebinding",
            name,
            "-n",
            NAME,
            "--role=" + name,
            "--serviceaccount=" + Cluster.SYSTEM + ":" + name)
        .orThrow();
    return RIG.controlPlane.kubeconfigOf(name, SERVER);
  }

  private static Path variant(Path kubeconfig, String from, String to) throws IOException {
    return Files.writeString(
        Processes.scratchDirectory().resolve("kubeconfig"),
        Files.readString(kubeconfig).replaceFirst(from, to));
  }

  @Test
  void anAdministratorSeesTheWholeChain() {
    Result result = against(ADMIN, "explain https://cli.test/gone");
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out())
        .containsSubsequence(
            "ok      address        192.0.2.1, port 443",
            "cli (haproxy) is serving",
            "Secret cli/tls, valid until",
            "Prefix /gone of cli.test (Ingress cli/web)",
            "beats Prefix / of cli.test",
            "> BROKEN  service",
            "Broken at the service: ServiceNotFound. The load balancer's answer is 503.\n"
                + "Create it, or correct the name.\n");
    assertThat(haproxy.get("cli.test", "/gone")).isEqualTo("503");
    assertThat(against(ADMIN, "explain cli.test -o yaml").out())
        .contains("verdict: \"Ok\"", "service: \"cli/web\"");
  }

  @Test
  void statusPutsProblemsFirst() {
    StatusReport status = against(ADMIN, "status -n cli -o json").as(StatusReport.class);
    assertThat(status.problems())
        .filteredOn(problem -> "Ingress cli/web".equals(problem.object()))
        .extracting(Finding::reason)
        .containsExactly("ServiceNotFound", "CertificateNameMismatch");
    assertThat(status.parts())
        .contains(
            new StatusReport.Part("LoadBalancer", NAME, true, "haproxy at 192.0.2.1, 1 Ingress"),
            new StatusReport.Part("Ingress", "cli/*", false, "0 of 1 ready"));
    assertThat(status.parts().get(0))
        .extracting(StatusReport.Part::kind, StatusReport.Part::ready)
        .containsExactly("Operator", true);
    assertThat(status.unknown()).isEmpty();
    Result text = against(ADMIN, "status");
    assertThat(text.status()).isEqualTo(1);
    assertThat(text.out()).startsWith("error: ").containsSubsequence("KIND", "LoadBalancer");
  }

  @Test
  void statusNotesAMissingFlowSchema() {
    Supplier<List<StatusReport.Part>> rows =
        () ->
            against(ADMIN, "status -o json").as(StatusReport.class).parts().stream()
                .filter(part -> part.kind().equals("FlowSchema"))
                .toList();
    assertThat(rows.get()).isEmpty();

    RIG.cluster.kubectl("", "delete", "flowschema", "portico-leases").orThrow();
    try {
      assertThat(rows.get()).singleElement().asString().contains("missing", "flow-schema.yaml");
    } finally {
      RIG.cluster
          .kubectl("", "apply", "--server-side", "-f", "olm-bundle/flow-schema.yaml")
          .orThrow();
    }
  }

  @Test
  void aTenantGetsWhatItsNamespaceTells() throws IOException {
    Path viewer =
        variant(
            tenant("cli-viewer", "ingresses,routetables,services,endpointslices,pods"),
            "user: test}",
            "user: test, namespace: cli}");
    eventually(() -> assertThat(cause(explain(viewer, "https://cli.test/"))).isEqualTo("OK"));
    assertThat(link(explain(viewer, "cli.test"), "address").summary()).isEqualTo("192.0.2.1");
    assertThat(cause(explain(viewer, "https://odd.cli.test/")))
        .isEqualTo("certificate CertificateNameMismatch");
    assertThat(cause(explain(viewer, "cli.test/gone"))).isEqualTo("service ServiceNotFound");
    assertThat(explain(viewer, "else.test").cause().summary())
        .contains("No Ingress of namespace cli");
    StatusReport status = against(viewer, "status -o json").as(StatusReport.class);
    assertThat(status.problems())
        .extracting(Finding::reason)
        .containsExactly("ServiceNotFound", "CertificateNameMismatch");
    assertThat(status.unknown()).contains("You may not list loadbalancers.portico.dev.");
    assertCannotRun(
        viewer,
        "status -n default",
        "You may not list routetables.portico.dev in namespace default.");
    assertCannotRun(
        viewer,
        "explain cli.test -A",
        "You may not list ingresses.networking.k8s.io in all namespaces.");
  }

  @Test
  void withoutTheTablesTheIngressesStillTell() {
    Path developer = tenant("cli-developer", "ingresses,services");
    eventually(
        () ->
            assertThat(cause(explain(developer, "-n cli cli.test/gone")))
                .isEqualTo("service ServiceNotFound"));
    Explanation working = explain(developer, "-n cli https://cli.test/");
    assertThat(cause(working)).isEqualTo("UNKNOWN");
    assertThat(link(working, "endpoints").summary())
        .isEqualTo("You may not list endpointslices.discovery.k8s.io in namespace cli.");
  }

  @Test
  void aServiceShowsItsAddressAndEndpoints() {
    Explanation web = explain(ADMIN, "svc/web -n cli");
    assertThat(cause(web)).isEqualTo("OK");
    assertThat(link(web, "endpoints").details())
        .singleElement()
        .asString()
        .matches("198\\.18\\.[.\\d]+:80/TCP to 192\\.0\\.2\\.2:\\d+");
    assertThat(cause(explain(ADMIN, "service/gone -n cli"))).isEqualTo("service ServiceNotFound");
    assertCannotRun(ADMIN, "explain service/web -n cli --node absent", "There is no node absent.");
    assertThat(cause(explain(ADMIN, "apiservice/v1.apps"))).isEqualTo("OK");
    assertThat(explain(ADMIN, "apiservice.apiregistration.k8s.io/v1.").subject())
        .isEqualTo("APIService v1.");
    assertThat(cause(explain(ADMIN, "apiservice/v1.absent.test")))
        .isEqualTo("apiServer APIServiceNotFound");
  }

  @Test
  @Tag("slow") // on the JVM; make native-smoke includes it
  void theExecutableGivesTheSameAnswers() {
    Executable.assertAnswersAsInProcess(ADMIN, "explain https://cli.test/");
    Executable.assertAnswersAsInProcess(ADMIN, "explain service/web -n cli");
    Executable.assertAnswersAsInProcess(ADMIN, "status -n cli");
  }

  @Test
  void cleanupTakesTheSameContext() {
    assertThat(
            Processes.run(
                "",
                PorticoProcess.command(
                    "cleanup", "--kubeconfig", ADMIN.toString(), "--context", "prod")))
        .satisfies(
            result ->
                assertThat(result.output())
                    .startsWith("portico: The kubeconfig has no context prod."))
        .extracting(Processes.Result::status)
        .isEqualTo(2);
  }

  @Test
  void aClusterThatCannotBeUsedIsOneLine() throws IOException {
    String closed = "https://127.0.0.1:" + Processes.freePort();
    assertCannotRun(
        RIG.controlPlane.adminKubeconfig(closed),
        "status",
        "Cannot reach the cluster at " + closed + ": Connection refused");
    assertCannotRun(
        variant(ADMIN, "token: \"", "token: \"x"),
        "explain cli.test",
        "Cannot sign in to the cluster at " + SERVER + ": Unauthorized");
    assertCannotRun(
        variant(ADMIN, "verify: true", "verify: false"), "status", "certificate is not trusted");
    assertCannotRun(ADMIN, "status --context prod", "The kubeconfig has no context prod.");
    assertCannotRun(
        variant(ADMIN, "cluster: test", "cluster: gone"), "status", "No cluster is configured.");
    assertCannotRun(
        variant(ADMIN, "kind: Config", "kind: ["), "status", "The kubeconfig cannot be read.");
    assertThat(
            cause(explain(variant(ADMIN, "current-context: test", ""), "cli.test --context test")))
        .isEqualTo("OK");
  }

  private static void assertCannotRun(Path kubeconfig, String commandLine, String said) {
    Result result = against(kubeconfig, commandLine);
    assertThat(result.status()).as(result.out()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).hasLineCount(1).contains(said);
  }

  /** The real executable, through the real kubectl. */
  @Test
  void kubectlRunsItAsAPluginAndCompletesIt() throws IOException {
    Path bin = Processes.scratchDirectory();
    script(
        bin.resolve("kubectl-portico"),
        "#!/bin/sh\nexec " + String.join(" ", PorticoProcess.command()) + " \"$@\"\n");
    script(
        bin.resolve("kubectl_complete-portico"),
        InProcessCli.run("", "completion", "kubectl").out());
    List<String> kubectl =
        List.of(
            "env", "PATH=" + bin + ":" + System.getenv("PATH"), "KUBECONFIG=" + ADMIN, "kubectl");
    Function<String, Processes.Result> run =
        words ->
            Processes.run(
                "", Stream.concat(kubectl.stream(), Arrays.stream(words.split(" "))).toList());
    assertThat(run.apply("portico -n cli explain cli.test/gone"))
        .isEqualTo(new Processes.Result(1, against(ADMIN, "explain cli.test/gone").out()));
    assertThat(run.apply("__complete portico plan --prov").orThrow()).contains("--provider\n:4\n");
  }

  private static void script(Path path, String text) throws IOException {
    assertThat(Files.writeString(path, text).toFile().setExecutable(true)).isTrue();
  }
}
