package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.portico.cli.InProcessCli.Result;
import dev.portico.cli.report.MigrationReport;
import dev.portico.problem.Problem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class MigrateCommandTest {
  private static final String OLD = fixture("ingress-nginx");
  private static final String LAST_FLAG = "- --election-id=leader";
  private static final String LAST_KEY = "disable-access-log: \"true\"";

  static String fixture(String name) {
    try {
      return Files.readString(Path.of("src/test/resources/migrate/" + name + ".yaml"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Result migrate(String input, String arguments) {
    return InProcessCli.run(input, ("migrate -f - " + arguments).strip().split(" "));
  }

  static MigrationReport report(String input, String... arguments) {
    return migrate(input, "-o json " + String.join(" ", arguments)).as(MigrationReport.class);
  }

  /** All but the notes, each as its reason and field. */
  static List<String> problems(MigrationReport report) {
    return report.problems().stream()
        .filter(each -> each.severity() != Problem.Severity.NOTE)
        .map(each -> each.reason() + " " + each.field())
        .toList();
  }

  static List<String> verdicts(MigrationReport report) {
    return report.teams().stream()
        .flatMap(
            team ->
                team.ingresses().stream()
                    .map(each -> team.namespace() + "/" + each.name() + " " + each.verdict()))
        .toList();
  }

  static JsonNode yaml(String text) {
    try {
      return new YAMLMapper().readTree(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JsonNode spec(MigrationReport report) {
    return report.manifests().get(0).get("spec");
  }

  private static String withFlags(String... flags) {
    return OLD.replace(LAST_FLAG, "- " + String.join("\n            - ", flags));
  }

  private static String ingress(String name, String ingressClass) {
    return """
    ---
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: %s}
    spec:
      ingressClassName: %s
      tls: [{hosts: [a.test], secretName: tls}]
      rules:
        - host: a.test
          http:
            paths:
              - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
              - {path: /a, pathType: Exact, backend: {service: {name: web, port: {number: 81}}}}
    """
        .formatted(name, ingressClass);
  }

  @Test
  void eachIngressGetsAVerdictUnderItsTeam() {
    MigrationReport report = report(OLD);
    assertThat(verdicts(report))
        .containsExactly(
            "old-blog/slow DIFFERS", "old-shop/firewalled BLOCKED", "old-shop/plain WORKS");
    assertThat(report.otherIngresses()).containsExactly("old-blog/other");

    Result text = migrate(OLD, "");
    assertThat(text.status()).isEqualTo(1);
    assertThat(text.out())
        .containsSubsequence(
            "Found ingress-nginx of class old-nginx in Deployment old-nginx/controller.",
            "Namespace old-shop\n  blocked  firewalled\n    stdin:",
            "error: ProtectionNotEnforced",
            "  works    plain (not checked: Secret old-shop/tls)",
            "namespaces share shop.old.test (old-blog, old-shop)",
            "ExternalName Service is used by Ingress old-blog/slow",
            "old-shop   1      0        1",
            "3 Ingresses: 1 working, 1 differing, 1 blocked.");
  }

  @Test
  void theManifestsMatchTheControllerAndClaimNothingOfIts() {
    MigrationReport report = report(OLD);
    assertThat(report.manifests())
        .containsExactly(
            yaml(
                """
                apiVersion: portico.dev/v1alpha1
                kind: LoadBalancerClass
                metadata: {name: old-nginx}
                spec:
                  haproxy:
                    trustedProxies: [198.51.100.0/24]
                    minTlsVersion: TLSv1.3
                    accessLog: false
                    replicas: 3
                    placement:
                      nodeSelector: {role: edge}
                      tolerations: [{key: edge, operator: Exists}]
                    exposure:
                      loadBalancerClass: example.com/cloud
                      serviceAnnotations: {networking.gke.io/load-balancer-type: Internal}
                      externalTrafficPolicy: Local
                      ipFamilyPolicy: SingleStack
                  ingressNginx:
                    configMap: {namespace: old-nginx, name: settings}
                    sslPassthrough: false
                  shareHosts: true
                  allowExternalName: true
                  foreignIngressClasses: [old-nginx]
                """),
            yaml(
                """
                apiVersion: v1
                kind: Service
                metadata:
                  name: web-tcp
                  namespace: old-shop
                  labels: {app.kubernetes.io/created-by: portico-migrate}
                  annotations: {networking.gke.io/load-balancer-type: Internal}
                spec:
                  type: LoadBalancer
                  loadBalancerClass: example.com/cloud
                  selector: {app: web}
                  ports: [{name: 5432-tcp, protocol: TCP, port: 5432, targetPort: postgres}]
                """));
    assertThat(problems(report))
        .containsExactly(
            "LeftForCutover metadata.annotations[external-dns.alpha.kubernetes.io/hostname]",
            "LeftForCutover data[5432]");

    Result printed = migrate(OLD, "-o yaml");
    assertThat(printed.err()).contains("error: ProtectionNotEnforced");
    assertThat(report(OLD + printed.out()).manifests())
        .as("once applied")
        .isEqualTo(report.manifests());
    assertThat(
            InProcessCli.run(printed.out(), "plan", "-f", "-", "--ignore", "InvalidSetting")
                .status())
        .isZero();
  }

  @Test
  void ingressesAloneAreJudgedWithoutTheirServicesAndEachClassStaysApart() {
    String input = ingress("a", "null") + ingress("b", "internal");
    MigrationReport report = report(input);
    assertThat(verdicts(report)).containsExactly("default/a WORKS", "default/b WORKS");
    assertThat(report.unknown()).singleElement().asString().contains("1 Secret, 1 Service");
    assertThat(report.manifests())
        .extracting(each -> each.get("spec"))
        .containsExactly(
            yaml("{haproxy: {}, ingressNginx: {}, foreignIngressClasses: [internal]}"),
            yaml("{haproxy: {}, ingressNginx: {}, foreignIngressClasses: [nginx]}"));
    assertThat(migrate(input, "").status()).isZero();
    assertThat(verdicts(report(input, "--ingress-class internal")))
        .containsExactly("default/b WORKS");
  }

  @Test
  void anIngressThatOnlyOneOfTheControllersWouldServeIsReported() {
    String classless = ingress("a", "null").replace("{name: a}", "{name: a, uid: stored}");
    String taking = withFlags("--watch-ingress-without-class");
    UnaryOperator<String> asDefault =
        input ->
            input.replace(
                "{name: old-nginx}",
                "{name: old-nginx, annotations: {ingressclass.kubernetes.io/is-default-class:"
                    + " 'true'}}");
    assertThat(report(OLD + classless).otherIngresses()).contains("default/a");
    assertThat(verdicts(report(taking + classless))).contains("default/a BLOCKED");
    assertThat(verdicts(report(asDefault.apply(OLD) + classless))).contains("default/a DIFFERS");
    assertThat(verdicts(report(asDefault.apply(taking) + classless))).contains("default/a WORKS");
  }

  @Test
  void anIngressThatCannotBeReadIsBlocked() {
    assertThat(verdicts(report(ingress("a", "nginx").replace("k8s.io/v1", "k8s.io/v1beta1"))))
        .containsExactly("default/a BLOCKED");
  }

  @Test
  void aCanaryInAnotherNamespaceSharesTheHost() {
    String canary =
        ingress(
            "b, namespace: beta, annotations: {nginx.ingress.kubernetes.io/canary: 'true'}",
            "nginx");

    assertThat(spec(report(ingress("a", "nginx") + canary)).path("shareHosts").asBoolean())
        .isTrue();
  }

  @Test
  void theConfigMapCanBeNamedOrFoundByItsUsualName() {
    String input =
        ingress("a", "nginx")
            + "---\n"
            + "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {use-proxy-protocol:"
            + " 'true'}}";
    assertThat(spec(report(input.formatted("mine"))).get("haproxy")).isEmpty();
    for (MigrationReport report :
        List.of(
            report(input.formatted("mine"), "--configmap default/mine"),
            report(input.formatted("ingress-nginx-controller")))) {
      assertThat(spec(report).get("haproxy"))
          .isEqualTo(yaml("{trustedProxies: [0.0.0.0/0, '::/0'], proxyProtocol: true}"));
      assertThat(problems(report)).containsExactly("TrustsEveryone data[use-proxy-protocol]");
    }
    assertThat(problems(report(input.formatted("mine"), "--configmap default/gone")))
        .containsExactly("NotChecked null");
    assertThat(migrate(input, "--configmap mine"))
        .isEqualTo(new Result(2, "", "portico: --configmap takes NAMESPACE/NAME, not \"mine\".\n"));
  }

  @Test
  void aClassThatLacksAProtectionServesNothingUntilThatIsWaived() {
    Map.of(
            "http-snippet", OLD.replace(LAST_KEY, "http-snippet: deny all;"),
            "annotations-prefix", withFlags("--annotations-prefix=edge.example"),
            "loadBalancerSourceRanges",
                OLD.replace(
                    "externalTrafficPolicy: Local", "loadBalancerSourceRanges: [192.0.2.0/24]"))
        .forEach(
            (key, input) -> {
              MigrationReport report = report(input);
              assertThat(report.problems().get(0).remedy())
                  .contains("waivedProtections: [" + key + "]");
              assertThat(spec(report).has("foreignIngressClasses")).as(key).isFalse();
              assertThat(spec(report(input, "--waive", key)).has("foreignIngressClasses"))
                  .as(key)
                  .isTrue();
            });
  }

  @Test
  void flagsAreConvertedOrReported() {
    Result result =
        migrate(
            withFlags(
                "--watch-namespace=old-shop",
                "--enable-ssl-passthrough",
                "--default-ssl-certificate=old-shop/tls",
                "--default-backend-service=old-shop/web",
                "--enable-metrics=true",
                "--frobnicate=hush",
                "--maxmind-license-key=hush"),
            "-o json");
    MigrationReport report = result.as(MigrationReport.class);
    JsonNode spec = spec(report);
    assertThat(spec.get("allowedNamespaces")).isEqualTo(yaml("[old-shop]"));
    assertThat(spec.at("/ingressNginx/sslPassthrough").asBoolean()).isTrue();
    assertThat(spec.at("/haproxy/defaultCertificate"))
        .isEqualTo(yaml("{namespace: old-shop, name: tls}"));
    assertThat(spec.get("defaultBackend"))
        .isEqualTo(yaml("{namespace: old-shop, name: web, port: 80}"));
    assertThat(spec.has("shareHosts") || spec.has("allowExternalName")).isFalse();
    assertThat(report.otherIngresses()).contains("old-blog/slow");
    assertThat(problems(report)).filteredOn(each -> each.startsWith("NotCarriedOver")).hasSize(2);
    assertThat(result.out())
        .contains("--frobnicate", "--maxmind-license-key")
        .doesNotContain("hush");
  }

  @Test
  void aNamespaceSelectorBecomesTodaysNamespaces() {
    String input = withFlags("--watch-namespace-selector=tier in (a, b),!closed");
    String namespace =
        "---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}\n";
    assertThat(
            spec(report(
                    input
                        + namespace.formatted("old-shop", "tier: b")
                        + namespace.formatted("old-blog", "tier: a, closed: x")))
                .get("allowedNamespaces"))
        .isEqualTo(yaml("[old-shop]"));
    assertThat(spec(report(input)).has("foreignIngressClasses")).isFalse();
  }

  @Test
  void portsOfTheNodesAreLeftToTheOldController() {
    String nodePorts =
        OLD.replace("type: LoadBalancer", "type: NodePort")
            .replace("targetPort: web}", "targetPort: web, nodePort: 30080}");
    assertThat(spec(report(nodePorts)).at("/haproxy/exposure").has("httpPort")).isFalse();
    assertThat(migrate(nodePorts, "").out())
        .contains("type: \"NodePort\"", "{\"exposure\":{\"httpPort\":30080}}");
    assertThat(
            spec(report(nodePorts.replace("nodeSelector: {role: edge}", "hostNetwork: true")))
                .at("/haproxy/exposure"))
        .isEqualTo(yaml("{type: HostPort, httpPort: 8080, httpsPort: 8443}"));
    assertThat(
            problems(report(OLD.replace("containerPort: 80}", "containerPort: 80, hostPort: 80}"))))
        .contains("NotCarriedOver spec.template.spec.containers[0].ports");
  }

  @Test
  void aPortThatCannotMoveAsItIsGetsNoService() {
    Map.of(
            "\"5432\": old-shop/web:db::PROXY", "NotConvertible data[5432]",
            "\"5432\": old-shop/gone:db", "NotConvertible data[5432]",
            "\"5432\": old-shop/web:81", "NotConvertible data[5432]",
            "\"5432\": web", "NotConvertible data[5432]",
            "\"6000\": old-shop/web:db", "NotCarriedOver data[6000]")
        .forEach(
            (entry, problem) -> {
              MigrationReport report = report(OLD.replace("\"5432\": old-shop/web:db", entry));
              assertThat(problems(report)).as(entry).contains(problem);
              assertThat(report.manifests()).as(entry).hasSize(1);
            });
  }

  @Test
  void noManifestReplacesAnObjectOfAnotherPurpose() {
    String taken =
        """
        ---
        {apiVersion: v1, kind: Service, metadata: {name: web-tcp, namespace: old-shop}, spec: {}}
        ---
        {apiVersion: portico.dev/v1alpha1, kind: LoadBalancerClass, metadata: {name: old-nginx}, spec: {haproxy: {}}}
        """;
    assertThat(report(OLD + taken).manifests())
        .extracting(each -> each.at("/metadata/name").asText())
        .containsExactly("old-nginx-2", "web-tcp-2");
  }

  @Test
  void inputWithNothingToMoveEndsTheCommand() {
    Result result = migrate("{apiVersion: v1, kind: Namespace, metadata: {name: a}}", "");
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains("Found nothing of ingress-nginx or MetalLB");
  }
}
