package dev.portico.cli.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.plan.OfflineRun;
import dev.portico.cli.plan.PlanSummary;
import dev.portico.cli.report.PlanReport;
import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ManifestReaderTest {
  private static final String INGRESS =
      """
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: web # café
      spec:
        rules:
          - host: shop.test
            http:
              paths:
                - path: /
                  pathType: Prefix
                  backend:
                    service:
                      name: web
                      port:
                        number: 80
      """;
  private static final String JSON =
      """
      {"apiVersion": "networking.k8s.io\\/v1", "kind": "Ingress",
      \t"metadata": {"name": "web"},
      \t"spec": {"rules": [{"host": "shop.test", "http": {"paths": [{"path": "/", "pathType": "Prefix",
      \t\t"backend": {"service": {"name": "web", "port": {"number": 80}}}}]}}]}}
      """;

  private static ManifestSet read(byte[] content) {
    return ManifestReader.read(List.of(new InputFiles.Source("in", content)), "default");
  }

  private static ManifestSet read(String text) {
    return read(text.getBytes(UTF_8));
  }

  private static List<HasMetadata> objects(ManifestSet input) {
    assertThat(input.problems()).isEmpty();
    return input.manifests().stream().map(Manifest::object).toList();
  }

  private static String item(String yaml) {
    return "- " + yaml.indent(2).stripLeading();
  }

  static Stream<Named<byte[]>> forms() {
    Map<String, String> texts = new TreeMap<>();
    texts.put("CRLF", INGRESS.replace("\n", "\r\n"));
    texts.put("a byte order mark", "\uFEFF" + INGRESS);
    texts.put("files with marks, joined", "\uFEFF# one\n---\n\uFEFF" + INGRESS);
    texts.put(
        "helm's empty documents", "---\n# Source: a.yaml\n---\n\n---\n" + INGRESS + "...\n---\n");
    texts.put(
        "helm's empty fields",
        INGRESS.replace("spec:", "  annotations:\n  namespace: ''\nspec:\n  tls:"));
    texts.put("a List", "apiVersion: v1\nkind: List\nitems:\n" + item(INGRESS));
    texts.put(
        "the API's own list",
        "apiVersion: networking.k8s.io/v1\nkind: IngressList\nitems:\n"
            + item(INGRESS.substring(INGRESS.indexOf("metadata"))));
    texts.put(
        "kubectl get",
        INGRESS.replace(
                "spec:",
                "  managedFields: [{fieldsV1: {'f:spec': {}}}]\n  creationTimestamp: null\nspec:")
            + "status: {loadBalancer: {}}");
    texts.put("JSON with tabs", JSON);
    texts.put("a JSON stream", "{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\"}\n" + JSON);
    texts.put("a JSON array", "[" + JSON + "]");
    texts.put(
        "anchors and merges",
        INGRESS
            .replace("metadata:\n  name: web", "metadata: &named\n  name: web")
            .replace("    name: web\n", "    <<: *named\n"));
    texts.put(
        "unrelated kinds",
        "{apiVersion: serving.knative.dev/v1, kind: Service, spec: {odd: $ODD}}\n---\n" + INGRESS);
    texts.put("the same twice", INGRESS + "---\n" + INGRESS);
    return Stream.concat(
        texts.entrySet().stream()
            .map(each -> Named.of(each.getKey(), each.getValue().getBytes(UTF_8))),
        Stream.of(StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)
            .map(charset -> Named.of(charset.name(), ("\uFEFF" + INGRESS).getBytes(charset))));
  }

  @ParameterizedTest
  @MethodSource("forms")
  void everyFormGivesTheSameObject(byte[] content) {
    assertThat(objects(read(content)))
        .containsExactly(
            TestIngress.named("default", "web").route("shop.test", "/", "web").build());
  }

  static Stream<Arguments> slips() {
    return Stream.of(
        arguments(
            "pathType:",
            "pathtype:",
            "UnknownField",
            11,
            "paths[0].pathtype: there is no such field. Write pathType."),
        arguments("backend:", "backnd:", "UnknownField", 12, "Write backend."),
        arguments(
            "      http:", "      tls: []\n      http:", "UnknownField", 8, "here go host, http"),
        arguments(
            "shop.test",
            "shop.${DOMAIN}",
            "UnfilledVariable",
            7,
            "spec.rules[0].host: \"${DOMAIN}\" was not filled in"),
        arguments("shop.test", "$DOMAIN", "UnfilledVariable", 7, "\"$DOMAIN\""),
        arguments("80", "${PORT}", "UnfilledVariable", 16, "\"${PORT}\""),
        arguments("shop.test", "{{ .Values.host }}", "UnfilledVariable", 7, "helm template"),
        arguments("shop.test", "'{{ .Values.host }}'", "UnfilledVariable", 7, "{{ .Values.host }}"),
        arguments(
            "networking.k8s.io/v1",
            "extensions/v1beta1",
            "UnservedVersion",
            1,
            "retired in Kubernetes 1.22"),
        arguments(
            "io/v1",
            "io/v1beta1",
            "UnservedVersion",
            1,
            "Use networking.k8s.io/v1, with a pathType"),
        arguments(
            "networking.k8s", "networkng.k8s", "UnservedVersion", 1, "Use networking.k8s.io/v1."));
  }

  static Stream<Arguments> moreSlips() {
    return Stream.of(
        arguments("kind: Ingress", "kind: ingress", "UnknownKind", 2, "Write Ingress."),
        arguments(
            "kind: Ingress", "kind: Route", "UnknownKind", 2, "write one of IPAddress, Ingress,"),
        arguments("kind: Ingress", "kind: IngressRoute", "UnknownKind", 2, "has no such kind"),
        arguments("kind: Ingress", "kind: NetworkPolcy", "UnknownKind", 2, "Write NetworkPolicy."),
        arguments("kind: Ingress", "kind: Service", "UnservedVersion", 1, "Use v1."),
        arguments(
            "networking.k8s.io/v1\nkind: Ingress",
            "v1\nkind: Svc",
            "UnknownKind",
            2,
            "v1 has no such kind"),
        arguments(
            "k8s.io/v1\nkind: Ingress",
            "gke.io/v1\nkind: Novelty",
            "UnknownKind",
            2,
            "passed over"),
        arguments("kind: Ingress", "Kind: Ingress", "MissingField", 1, "has no kind"),
        arguments("80", "'80'", "InvalidValue", 16, "it is in quotes"),
        arguments("80", "http", "InvalidValue", 16, "Make it a whole number"),
        arguments("80", "99999999999", "InvalidValue", 16, "Make it a whole number"),
        arguments(
            "spec:",
            "  generation: 99999999999999999999\nspec:",
            "InvalidValue",
            5,
            "Make it a whole number"),
        arguments("number: 80", "{}", "InvalidValue", 15, "exactly one of name and number"),
        arguments(
            "spec:",
            "  annotations: {a.b/c: off}\nspec:",
            "InvalidValue",
            5,
            "annotations[a.b/c]: it is a boolean"),
        arguments("Prefix", "prefix", "InvalidValue", 11, "Use one of Exact, Prefix"),
        arguments("            pathType: Prefix\n", "", "MissingField", 10, "Add pathType: Prefix"),
        arguments("  name: web #", "  name: Web #", "InvalidValue", 4, "metadata.name"),
        arguments("  name: web #", "  labels: {} #", "MissingField", 3, "metadata.name"),
        arguments("spec:", "  name: web\nspec:", "DuplicateField", 5, "\"name\" is given twice"),
        arguments("      http:", "\thttp:", "InvalidSyntax", 8, "TAB"),
        arguments("apiVersion: ", "apiVersion:\u00a0", "InvalidSyntax", 2, "no-break space"),
        arguments("spec:", "// routes\nspec:", "InvalidSyntax", 6, "the // comment"),
        arguments("apiVersion", "```yaml\napiVersion", "InvalidSyntax", 1, "Markdown fence"),
        arguments("shop.test", "shop\u0001", "InvalidSyntax", 7, "U+0001"));
  }

  @ParameterizedTest
  @MethodSource({"slips", "moreSlips"})
  void aMistakeIsNamedOnceAtItsLine(
      String right, String wrong, String reason, int line, String message) {
    assertThat(read(INGRESS.replace(right, wrong)).problems())
        .singleElement()
        .satisfies(
            found -> {
              assertThat(found.problem().reason()).isEqualTo(reason);
              assertThat(found.problem().message()).contains(message);
              assertThat(found.location()).contains(new SourceLocation("in", line));
            });
  }

  @Test
  void everyKindThatPorticoInstallsIsKnown() throws IOException {
    List<String> kinds = new ArrayList<>();
    try (Stream<Path> files = Files.list(Path.of("crds"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Pattern.compile("(?m)^    kind: \"?(\\w+)")
            .matcher(Files.readString(file))
            .results()
            .forEach(found -> kinds.add(found.group(1)));
      }
    }
    assertThat(kinds)
        .contains("RouteTable")
        .allMatch(kind -> ServedKinds.check("portico.dev/v1alpha1", kind).isEmpty());
  }

  @Test
  void anExternalNameMustBeOneThatTheApiServerTakes() {
    String service =
        "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: ExternalName,"
            + " externalName: '%s'}}";

    assertThat(read(service.formatted("192.0.2.7.")).problems()).isEmpty();
    assertThat(read(service.formatted("2001:db8::1")).problems())
        .extracting(found -> found.problem().reason())
        .containsExactly("InvalidValue");
  }

  @Test
  void linesAreKnownInJsonToo() {
    assertThat(
            read(JSON).manifests().get(0).location("spec.rules[0].http.paths[0].backend.service"))
        .isEqualTo(new SourceLocation("in", 4));
  }

  @Test
  void porticosOwnKindsAreCheckedByTheirDefinitions() {
    ManifestSet input =
        read(
            """
            apiVersion: portico.dev/v1alpha1
            kind: LoadBalancerClass
            metadata: {name: a}
            spec: {haproxy: {replicas: 0, exposure: {type: Nodeport}}, domains: [{}]}
            ---
            apiVersion: cloud.google.com/v1beta1
            kind: BackendConfig
            metadata: {name: a}
            spec: {timeoutSecs: 5, newFeature: {}, iap: {enabled: true, oauthclientCredentials: {secretName: a, clientID: b}}}
            """);
    assertThat(input.problems())
        .extracting(found -> found.problem().message())
        .containsExactly(
            "LoadBalancerClass a, spec.haproxy.replicas: it is below 1. Correct it.",
            "LoadBalancerClass a, spec.haproxy.exposure.type: \"Nodeport\" is unknown. Use one of"
                + " LoadBalancer, NodePort, HostPort.",
            "LoadBalancerClass a, spec.domains[0].domain: it is required. Add it.",
            "BackendConfig default/a, spec.timeoutSecs: there is no such field. Write timeoutSec.");
    assertThat(input.manifests())
        .extracting(each -> each.object().getKind())
        .containsExactly("BackendConfig");
  }

  @Test
  void theServersDefaultsAreFilledIn() {
    List<HasMetadata> objects =
        objects(
            read(
                """
                {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
                ---
                {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: eA==, b: eA==}, stringData: {b: '$YES'}}
                """));
    ServiceSpec spec = ((Service) objects.get(0)).getSpec();
    assertThat(spec.getType()).isEqualTo("ClusterIP");
    assertThat(spec.getPorts())
        .extracting(ServicePort::getProtocol, ServicePort::getTargetPort)
        .containsExactly(tuple("TCP", new IntOrString(80)));
    assertThat(((Secret) objects.get(1)).getData()).isEqualTo(Map.of("a", "eA==", "b", "JFlFUw=="));
  }

  @Test
  void aDollarThatIsMeantIsLeftAlone() {
    String annotated =
        INGRESS.replace("spec:", "  annotations: {a/b: '/$2 ${scheme} $host'}\nspec:");
    String pod =
        "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, args:"
            + " ['${HOME}'], resources: {limits: {cpu: 1}}}]}}";
    assertThat(objects(read(annotated + "---\n" + pod))).hasSize(2);
  }

  @Test
  void aFaultCostsOnlyItsObjectAndNeverQuotesASecret() {
    ManifestSet input =
        read(
            "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: 'hunter2!'}}\n---\n"
                + "{apiVersion: v1, kind: Secret, metadata: {name: b}, data: hunter2}\n---\n"
                + INGRESS
                + "---\nstringData: {key: 'hunter2\n");
    assertThat(input.manifests()).hasSize(1);
    assertThat(input.problems())
        .hasSize(3)
        .noneMatch(found -> found.toString().contains("hunter2"));
  }

  @Test
  void namesACommentAboveAJsonObject() {
    assertThat(read("// exported\n{\n  \"apiVersion\": \"v1\"\n}\n").problems())
        .singleElement()
        .satisfies(found -> assertThat(found.problem().message()).contains("the // comment"));
  }

  @Test
  void warnsOfAnEmptyFileAmongOthers() {
    ManifestSet input =
        ManifestReader.read(
            List.of(
                new InputFiles.Source("empty", new byte[0]),
                new InputFiles.Source("in", INGRESS.getBytes(UTF_8))),
            "default");

    assertThat(input.manifests()).hasSize(1);
    assertThat(input.problems())
        .singleElement()
        .satisfies(
            found -> {
              assertThat(found.problem().message()).startsWith("The file is empty.");
              assertThat(found.location()).contains(new SourceLocation("empty", 1));
            });
  }

  @Test
  void aLaterObjectReplacesAnEarlierOne() {
    ManifestSet input = read(INGRESS + "---\n" + INGRESS.replace("shop.test", "team.test"));
    assertThat(RuleTranslator.hostsOf((Ingress) input.manifests().get(0).object()))
        .containsExactly("team.test");
    assertThat(input.problems())
        .singleElement()
        .asString()
        .contains("DuplicateObject", "the one at in:1", "in:18");
  }

  /** The operator's functions count on what the API server would have refused. */
  @Test
  void noLineLostOrBentMakesThePlanFail() throws IOException {
    List<String> lines =
        (Files.readString(Path.of("src/test/resources/gcp/storefront.yaml"))
                + "---\n"
                + Files.readString(Path.of("examples/tea.yaml")))
            .lines()
            .toList();
    // Its Service is missing, so that every plan has a problem to locate.
    String faulty =
        Serialization.asYaml(
            TestIngress.named("other", "web").route("other.test", "/", "absent").build());
    assertThat(lines).isNotEmpty();
    for (int i = 0; i < lines.size(); i++) {
      String key = lines.get(i).replaceFirst(":.*", ":");
      for (String damaged : List.of("", key + " {}", key + " [~]")) {
        List<String> changed = new ArrayList<>(lines);
        changed.set(i, damaged);
        ManifestSet input = read(String.join("\n", changed) + "\n---\n" + faulty);
        PlanReport plan =
            PlanSummary.of(
                new OfflineRun(input, Optional.of(ProviderKind.GCP), Instant.now()), Set.of());
        assertThat(plan.problems())
            .as("line %d as %s", i + 1, damaged)
            .isNotEmpty()
            .allMatch(problem -> problem.line() != null);
      }
    }
  }

  @Test
  void inputPastALimitIsRefused() {
    StringBuilder laughs = new StringBuilder("a0: &a0 [x, x, x, x]\n");
    IntStream.range(1, 30)
        .forEach(i -> laughs.append("a%d: &a%1$d [*a%d, *a%2$d, *a%2$d]\n".formatted(i, i - 1)));
    Map.of(
            laughs.toString(),
            "250000 repeated keys and values",
            "a: &a " + "x".repeat(200_000) + "\nb: [" + "*a,".repeat(90_000) + "]",
            "16 MiB",
            ("- [" + "[0],".repeat(400_000) + "]\n").repeat(3),
            "2000000 keys and values",
            "[" + "[0],".repeat(250_000) + "[0]]",
            "problems past the limit of 20000. The first is at",
            "a: "
                + "{<<: ".repeat(90)
                + IntStream.range(0, 30_000)
                    .mapToObj(i -> "k" + i)
                    .toList()
                    .toString()
                    .replace('[', '{')
                    .replace(']', '}')
                + "}".repeat(90),
            "2000000 keys and values",
            "a: &a "
                + "[".repeat(60)
                + "]".repeat(60)
                + "\nb: "
                + "[".repeat(60)
                + "*a"
                + "]".repeat(60),
            "100 levels",
            "a: " + "[".repeat(5000),
            "100 levels",
            "[".repeat(5000),
            "100 levels",
            "a: " + "x".repeat(3 << 20),
            "2 MiB",
            "# nothing\n",
            "empty")
        .forEach(
            (text, limit) ->
                assertThatThrownBy(() -> read(text))
                    .isInstanceOf(InputException.class)
                    .hasMessageContaining(limit));
    InputStream endless =
        new InputStream() {
          @Override
          public int read() {
            return ' ';
          }

          @Override
          public int read(byte[] buffer, int offset, int length) {
            return length;
          }
        };
    assertThatThrownBy(() -> InputFiles.read(List.of("-"), false, endless))
        .hasMessageContaining("16 MiB");
  }

  @Test
  void aliasesCountOverAllFiles() {
    byte[] text =
        ("a: &a [" + "0,".repeat(300) + "]\nb: [" + "*a,".repeat(300) + "]").getBytes(UTF_8);
    List<InputFiles.Source> files =
        IntStream.range(0, 40).mapToObj(i -> new InputFiles.Source(i + ".yaml", text)).toList();

    assertThat(ManifestReader.read(files.subList(0, 2), "default").problems()).hasSize(2);
    assertThatThrownBy(() -> ManifestReader.read(files, "default"))
        .hasMessageStartingWith("2.yaml has aliases");
  }

  @Test
  void anAliasWithinItsOwnAnchorIsASyntaxError() {
    assertThat(read("a: &a [*a]").problems())
        .singleElement()
        .asString()
        .contains("undefined alias a");
  }
}
