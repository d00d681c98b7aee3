package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli.Result;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What only the real executable shows: its main method decides on the port and the log, and a
 * native one may lack what the JVM has. The slow tests are quick natively, in make native-smoke.
 */
class ExecutableIT {
  private static final Path FILES = Processes.scratchDirectory();

  /** Every kind that plan reads, and a mistake in the text. */
  private static final String MANIFESTS =
      """
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: shop
        annotations: {networking.gke.io/v1beta1.FrontendConfig: shop, networking.gke.io/managed-certificates: shop}
      spec:
        rules:
        - host: shop.test
          http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}
      ---
      apiVersion: v1
      kind: Service
      metadata:
        name: shop
        annotations: {cloud.google.com/neg: '{"exposed_ports": {"80": {}}}', cloud.google.com/backend-config: '{"default": "shop"}'}
      spec: {selector: {app: shop}, ports: [{port: 80, tagretPort: 8080}]}
      ---
      apiVersion: cloud.google.com/v1
      kind: BackendConfig
      metadata: {name: shop}
      spec: {timeoutSec: 40, healthCheck: {requestPath: /well}, sessionAffinity: {affinityType: CLIENT_IP}}
      ---
      {apiVersion: networking.gke.io/v1beta1, kind: FrontendConfig, metadata: {name: shop}, spec: {redirectToHttps: {enabled: true}}}
      ---
      {apiVersion: networking.gke.io/v1, kind: ManagedCertificate, metadata: {name: shop}, spec: {domains: [shop.test]}}
      ---
      {apiVersion: portico.dev/v1alpha1, kind: LoadBalancerClass, metadata: {name: bad}, spec: {haproxy: {replicas: -1}}}
      ---
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: shop}
      spec:
        template: &pod
          metadata: {labels: {app: shop}}
          spec: {containers: [{name: shop, resources: {limits: {cpu: 1}}}]}
      ---
      {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: shop}, spec: {}}
      ---
      {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: shop}, spec: {}}
      ---
      {apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {}}
      """;

  private static final String NODES_JOBS =
      """
      ---
      {apiVersion: v1, kind: Node, metadata: {name: node1}, spec: {podCIDRs: [198.19.1.0/24]}}
      ---
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
      ---
      apiVersion: portico.dev/v1alpha1
      kind: NodeAgent
      metadata: {name: cluster}
      spec: {mode: Replace, apiServer: "https://192.0.2.1:6443"}
      ---
      apiVersion: portico.dev/v1alpha1
      kind: AddressPool
      metadata: {name: lan, finalizers: [portico.dev/cleanup]}
      spec: {addresses: [192.0.2.200/30]}
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: LoadBalancer, selector: {app: web}, externalIPs: [203.0.113.1], ports: [{port: 80}]}
      ---
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: web, labels: {kubernetes.io/service-name: web}}
      addressType: IPv4
      ports: [{port: 80}]
      endpoints: [{addresses: [198.19.1.2], nodeName: node1}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {app: web}}
      spec: {containers: [{name: web, image: web}]}
      """;

  @BeforeAll
  static void write() throws IOException {
    Files.writeString(
        FILES.resolve("shop.yaml"),
        MANIFESTS
            + Serialization.asYaml(
                TestCertificates.ec("coffee.example.com", "tea.example.com")
                    .secret("default", "cafe-tls")));
  }

  private static Result run(String commandLine) {
    return Executable.run(Map.of(), commandLine.split(" "));
  }

  @Test
  void aCommandOpensNoPortAndPrintsNoLog() throws IOException {
    try (ServerSocket taken = new ServerSocket(0)) {
      Result result =
          Executable.run(
              Map.of("PORTICO_STATUS_PORT", Integer.toString(taken.getLocalPort())), "--version");

      assertThat(result.status()).isZero();
      assertThat(result.out() + result.err()).matches("portico \\d+\\.\\d+\\.\\d+\n");
    }
  }

  @Test
  void aDaemonWithoutAClusterSaysSoInOneLine() {
    assertThat(Executable.run(Map.of("KUBECONFIG", "/nonexistent"), "operator"))
        .isEqualTo(
            new Result(
                2,
                "",
                "portico: No cluster is configured. Set KUBECONFIG to a file that has a current"
                    + " context.\n"));
  }

  @Test
  void helpListsTheCommands() {
    assertThat(run("--help").out())
        .contains("operator", "agent", "haproxy", "cleanup", "plan", "explain", "status");
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "operator",
        "agent",
        "haproxy",
        "cleanup",
        "plan",
        "explain",
        "status",
        "completion"
      })
  void eachCommandHasItsHelp(String command) {
    Result result = run(command + " --help");

    assertThat(result.status()).as(result.err()).isZero();
    assertThat(result.out()).startsWith("Usage: portico " + command);
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "plan",
        "plan -o json",
        "plan -o yaml --provider haproxy",
        "plan -o yaml --provider gcp",
        "plan -o mermaid --provider gcp",
        "explain https://tea.example.com",
        "explain https://bücher.example.com -o json",
        "explain https://shop.test --provider gcp -o yaml"
      })
  void manifestsGiveTheSameAnswerAsInProcess(String command) {
    String whole = command + " -f examples -f " + FILES.resolve("shop.yaml");
    Result expected = InProcessCli.run("", whole.split(" "));

    assertThat(expected.out() + expected.err()).contains("tagretPort");
    assertThat(withoutClaimTimes(run(whole))).isEqualTo(withoutClaimTimes(expected));
  }

  /** A claim bears the second in which it was planned. */
  private static Result withoutClaimTimes(Result result) {
    return new Result(
        result.status(), result.out().replaceAll("since: \"[^\"]+\"", "since: now"), result.err());
  }

  /** The kinds that LiveCommandsIT's cluster lacks. No operator runs. */
  @Tag("slow")
  @Test
  void theNodesJobsGiveTheSameAnswerAsInProcess() {
    try (ControlPlane controlPlane = new ControlPlane(Processes.LOGS.resolve("ExecutableIT"))) {
      Cluster cluster = controlPlane.cluster();
      cluster.kubectl(NODES_JOBS, "apply", "-f", "-", "-f", "examples/tea.yaml").orThrow();
      Path admin = cluster.kubeconfig();

      assertThat(Executable.against(admin, "explain service/web").out())
          .contains("203.0.113.1", "--to-destination 198.19.1.2:80", "Pod default/web is Pending");
      Executable.assertAnswersAsInProcess(admin, "explain service/web");
      Executable.assertAnswersAsInProcess(admin, "explain service/tea");
      Executable.assertAnswersAsInProcess(admin, "status");
      assertThat(Executable.against(admin, "cleanup"))
          .as("without a yes")
          .matches(
              result -> result.status() == 1 && result.out().endsWith("Nothing was changed.\n"));
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {"bash", "zsh"})
  void tabCompletesCommandsOptionsAndValues(String shell) throws IOException {
    Path script = Files.writeString(FILES.resolve(shell), run("completion " + shell).out());
    // zsh lends the terminal to either shell. Its echo shows what Tab has made of each line.
    String typist =
        """
        zmodload zsh/zpty
        zpty shell env HOME=%s TERM=dumb %s
        zpty -w shell 'source %s; portico() { echo "<<$*>>"; }; echo rea""dy'
        zpty -r shell seen '*ready*'
        for line in 'ex' 'status --kube' 'plan --provider h' 'plan -f examples/cla'; do
          zpty -w shell "portico $line"$'\\t'
          zpty -r shell seen '*<<*>>*'
          print -r -- "${${seen##*<<}%%%%>>*}"
        done
        zpty -d shell
        """
            .formatted(FILES, shell.equals("zsh") ? "zsh -f" : "bash --norc", script);

    assertThat(Processes.run(typist, List.of("timeout", "60", "zsh", "-f")).orThrow().lines())
        .containsExactly(
            "explain",
            "status --kubeconfig",
            "plan --provider haproxy",
            "plan -f examples/class.yaml");
  }
}
