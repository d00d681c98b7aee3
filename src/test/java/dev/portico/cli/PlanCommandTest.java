package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.cli.InProcessCli.Result;
import dev.portico.cli.report.PlanReport;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanCommandTest {
  private static final TestCertificates.Issued CAFE =
      TestCertificates.ec("coffee.example.com", "tea.example.com");
  private static final String SECRET = Serialization.asYaml(CAFE.secret("default", "cafe-tls"));
  private static final String SHOP =
      """
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: shop
        annotations:
          ingress.kubernetes.io/proxy-body-size: 8m
          ingress.kubernetes.io/ssl-redirect: "true"
      spec:
        ingressClassName: nginx
        rules:
          - host: shop.test
            http:
              paths:
                - {path: /, pathType: Prefix, backend: {service: {name: tea, port: {number: 80}}}}
                - {path: /a, pathType: Exact, backend: {service: {name: gone, port: {number: 80}}}}
      """;

  private static Result plan(String input, String arguments) {
    return InProcessCli.run(input, ("plan " + arguments).split(" "));
  }

  private static Result cafe(String input, String arguments) {
    return plan(
        input,
        "-f examples/coffee.yaml -f examples/tea.yaml -f examples/ingress.yaml -f - " + arguments);
  }

  @Test
  void soundManifestsGiveATableAndPass() {
    assertThat(cafe(SECRET, "-f examples/class.yaml"))
        .isEqualTo(
            new Result(
                0,
                """
                LoadBalancer default (haproxy)
                HOST                PATH      BACKEND            HEALTH CHECK   CERTIFICATE              INGRESS
                coffee.example.com  Prefix /  default/coffee:80  pod readiness  Secret default/cafe-tls  default/cafe
                tea.example.com     Prefix /  default/tea:80     pod readiness  Secret default/cafe-tls  default/cafe

                2 routes, no problems.
                """,
                ""));
  }

  @Test
  void eachProblemHasItsLine() {
    Result result = plan(SHOP, "-f - -f examples/tea.yaml --provider haproxy -n team");
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.out())
        .containsSubsequence(
            "shop.test  Exact /a  503 ServiceNotFound",
            "shop.test  Prefix /  team/tea:80",
            "stdin:6: warning: NoEffect",
            "stdin:7: warning: NoEffect",
            "Add `portico.dev/https-redirect: ",
            "stdin:15: error: ServiceNotFound",
            "2 routes, 1 error and 2 warnings.");
    assertThat(
            plan(
                    SHOP,
                    "-f - -f examples/tea.yaml --provider haproxy --ignore"
                        + " NoEffect,ServiceNotFound")
                .status())
        .isZero();
  }

  @Test
  void theJsonKeepsItsShape() throws IOException {
    ObjectMapper json = new ObjectMapper();
    assertThat(
            json.readTree(
                plan(SHOP, "-f - -f examples/tea.yaml --provider haproxy --ignore NoEffect -o json")
                    .out()))
        .isEqualTo(
            json.readTree(
                """
                {"loadBalancers": [{"name": "stand-in", "provider": "haproxy", "loadBalancerClass": "stand-in",
                   "defaultBackend": null, "passthroughs": [], "routes": [
                   {"host": "shop.test", "match": "Exact", "path": "/a", "ingress": "default/shop", "backend": null,
                    "unavailable": "ServiceNotFound", "healthCheck": null, "certificate": null, "plainHttp": "Serve",
                    "origin": "spec.rules[0].http.paths[1]", "conditions": [], "filters": [], "status": null, "aliasOf": null, "backends": []},
                   {"host": "shop.test", "match": "Prefix", "path": "/", "ingress": "default/shop",
                    "backend": {"service": "default/tea", "port": 80, "portName": "http", "protocol": "HTTP", "externalName": null},
                    "unavailable": null, "healthCheck": "pod readiness", "certificate": null, "plainHttp": "Serve",
                    "origin": "spec.rules[0].http.paths[0]", "conditions": [], "filters": [], "status": null, "aliasOf": null,
                    "backends": [{"weight": 1, "share": "100%", "affinity": null, "verifiedName": null,
                      "backend": {"service": "default/tea", "port": 80, "portName": "http", "protocol": "HTTP", "externalName": null}}]}]}],
                 "otherIngresses": [],
                 "problems": [{"severity": "Error", "reason": "ServiceNotFound", "object": "Ingress default/shop",
                   "field": "spec.rules[0].http.paths[1].backend.service",
                   "message": "Service default/gone does not exist, so its requests get 503.",
                   "remedy": "Create it, or correct the name.", "file": "stdin", "line": 15}]}
                """));
  }

  @Test
  void anIngressWithoutItsClassIsNotPassedOverInSilence() {
    assertThat(plan(SHOP, "-f -").out())
        .contains("stdin:9: error: ClassMissing", "--provider haproxy");
    String nginx =
        "---\n"
            + "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx},"
            + " spec: {controller: k8s.io/ingress-nginx}}";
    PlanReport report = plan(SHOP + nginx, "-f - -o json").as(PlanReport.class);
    assertThat(report.otherIngresses()).containsExactly("default/shop");
    assertThat(report.problems()).isEmpty();
  }

  @Test
  void theResourcesOfEitherProviderHoldNoKey() {
    String exposed =
        "---\n"
            + Serialization.asYaml(
                Manifests.parse(
                    Service.class,
                    """
                    metadata: {name: tea, annotations: {cloud.google.com/neg: '{"exposed_ports": {"80": {}}}'}}
                    spec: {selector: {app: tea}, ports: [{name: http, port: 80, targetPort: http}]}
                    """));
    Result haproxy = cafe(SECRET, "--provider haproxy -o yaml");
    Result gcp = cafe(SECRET + exposed, "--provider gcp -o yaml");
    assertThat(kinds(haproxy))
        .containsExactly(
            "RouteTable", "LoadBalancer", "Deployment", "PodDisruptionBudget", "Service", "Secret");
    assertThat(kinds(gcp))
        .contains(
            "ComputeFirewall",
            "ComputeAddress",
            "ComputeSSLCertificate",
            "ComputeBackendService",
            "ComputeURLMap",
            "ComputeTargetHTTPSProxy",
            "ComputeForwardingRule",
            "Secret");
    assertThat(haproxy.out()).as("the same on each run").contains("created: \"9999-01-01T");
    assertThat(gcp.err()).doesNotContain("ServiceNeedsEdit", "EndpointGroupsPending");
    assertThat(gcp.out())
        .contains("portico.dev/companion-of", "/networkEndpointGroups/portico-neg-coffee-");
    assertThat(haproxy.out() + gcp.out())
        .doesNotContain("PRIVATE KEY", "LS0tLS1CRUdJT", "\ndata:", "\nstatus:");
    assertThat(cafe(SECRET + exposed, "--provider gcp").out())
        .containsPattern("default/tea:80 +HTTP / every \\d+s \\(readiness probe\\)");
  }

  @Test
  void anOldRevisionInADumpGivesNoHealthCheck() {
    String dump =
        """
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: tea, annotations: {cloud.google.com/neg: '{"exposed_ports": {"80": {}}}'}}
        spec: {selector: {app: tea}, ports: [{port: 80}]}
        """;
    String revision =
        """
        ---
        apiVersion: apps/v1
        kind: ReplicaSet
        metadata: {name: tea-%1$s}
        spec:
          replicas: %2$d
          template:
            metadata: {labels: {app: tea}}
            spec: {containers: [{name: tea, ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80, path: /%1$s}}}]}
        """;
    String revisions =
        revision.formatted("old", 0)
            + revision.formatted("now", 2)
            + revision.formatted("undone", 0);

    assertThat(plan(SHOP + dump + revisions, "-f - --provider gcp").out())
        .contains("HTTP /now every");
  }

  @Test
  void runningOutOfMemoryIsNotAProblemFound() {
    StringWriter err = new StringWriter();
    InputStream huge =
        new InputStream() {
          @Override
          public int read() {
            throw new OutOfMemoryError();
          }
        };
    Terminal terminal =
        new Terminal(huge, new PrintWriter(new StringWriter()), new PrintWriter(err), false);

    assertThat(UserCommands.run(terminal, "plan", "-f", "-")).isEqualTo(2);
    assertThat(err.toString()).hasLineCount(1).contains("plan failed with OutOfMemoryError");
  }

  private static List<String> kinds(Result result) {
    return result
        .out()
        .lines()
        .filter(line -> line.startsWith("kind: "))
        .map(line -> line.split("\"", -1)[1])
        .toList();
  }

  @Test
  void theDrawingQuotesWhatMermaidWouldRead() {
    assertThat(
            plan(
                    SHOP.replace("/a,", "'/a;b_',"),
                    "-f - -f examples/tea.yaml --provider haproxy -o mermaid")
                .out())
        .isEqualTo(
            """
            flowchart LR
              n0(["stand-in (haproxy)"])
              n1["shop.test"]
              n0 --> n1
              n2{{"503 ServiceNotFound"}}
              n1 -->|"Exact /a#59;b#95;"| n2
              n3[["default/tea:80"]]
              n1 -->|"Prefix /"| n3
            """);
  }

  @Test
  void onlyATerminalGetsEscapesAndNeverATenants() {
    String hostile = SHOP.replace("  ingressClassName", "  \"\\e[2J\": 1\n  ingressClassName");
    assertThat(plan(hostile, "-f -").out()).contains("?[2J").doesNotContain("\033");
    assertThat(InProcessCli.run(true, hostile, "plan", "-f", "-").out())
        .contains("\033[31merror")
        .doesNotContain("\033[2J");
  }

  @Test
  void aFolderIsReadAsKubectlReadsIt(@TempDir Path folder) throws IOException {
    Files.createDirectories(folder.resolve("deep"));
    Files.writeString(folder.resolve("deep/shop.yml"), SHOP);
    Files.writeString(folder.resolve("README.md"), "{ not a manifest");
    assertThat(plan("", "-f " + folder))
        .isEqualTo(
            new Result(
                2,
                "",
                "portico: "
                    + folder
                    + " holds no .yaml, .yml or .json file. To read its subfolders, add -R.\n"));
    assertThat(plan("", "-R -f " + folder).out())
        .contains("shop.yml:9: error")
        .doesNotContain("README");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          plan                                  | Name the manifests with -f
          plan -f absent.yaml                   | absent.yaml does not exist.
          plan -f -                             | The input is empty.
          plan -f - --provider aws              | aws
          plan -f - -n ../x                     | is not the name of a namespace
          explain ftp://a -f -                  | is not an http or https URL
          explain a.test --from me -f -         | --from takes an IP address
          explain service/a -f -                | -f goes only with a URL
          explain service/a --from 192.0.2.1    | --from go only with a URL
          explain a.test --node n               | --node goes only with a Service
          explain a.test --provider gcp         | go only with -f
          explain ingress/shop                  | give one of its URLs
          explain service/shop/web              | Give the namespace with -n
          -n a status --kubeconfig /absent      | The kubeconfig /absent does not exist.
          """)
  void whatCannotRunSaysWhy(String commandLine, String said) {
    Result result = InProcessCli.run("", commandLine.split(" "));
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err()).startsWith("portico: ").contains(said).doesNotContain("Exception");
  }
}
