package dev.portico.operator.ingress.nginx;

import static dev.portico.operator.ingress.nginx.NginxCluster.NGINX;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.portico.cli.InProcessCli;
import dev.portico.cli.plan.StandIns;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.MigrationReport;
import dev.portico.cli.report.PlanReport;
import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestData;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressTLS;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Other projects' Ingresses for ingress-nginx, each alone. */
class PublicIngressesTest {

  private static final KubernetesSerialization JSON = new KubernetesSerialization();

  private static final String CLASS =
      "{apiVersion: portico.dev/v1alpha1, kind: LoadBalancerClass, metadata: {name: nginx}, spec: {"
          + NGINX
          + "}}";

  private final Map<String, String> documents = new TreeMap<>();

  @BeforeEach
  void read() throws IOException {
    Optional<Path> folder = TestData.folder("nginx-ingresses");
    assumeTrue(folder.isPresent(), "PORTICO_TEST_DATA is not set");
    try (Stream<Path> files = Files.list(folder.get())) {
      for (Path file : files.filter(each -> each.toString().endsWith(".yaml")).toList()) {
        String[] texts = Files.readString(file).split("(?m)^---$");
        for (int i = 0; i < texts.length; i++) {
          documents.put(file.getFileName() + " #" + (i + 1), texts[i]);
        }
      }
    }
    assertThat(documents).isNotEmpty();
  }

  @Test
  void mostHaveNoErrorOrWarningAndMigrateSaysSoWithoutTheirSecrets() throws IOException {
    List<String> failing = new ArrayList<>();
    List<String> misjudged = new ArrayList<>();
    documents.forEach(
        (name, text) -> {
          String input = String.join("\n---\n", text, CLASS, companions(text));
          List<String> planned =
              faults(
                  InProcessCli.run(input, "plan", "-f", "-", "--provider", "haproxy", "-o", "json")
                      .as(PlanReport.class)
                      .problems());
          if (!planned.isEmpty()) {
            failing.add(name + " " + planned);
          }
          MigrationReport report =
              InProcessCli.run(text, "migrate", "-f", "-", "-o", "json").as(MigrationReport.class);
          assertThat(report.teams()).as(name).hasSize(1);
          List<String> migrated =
              faults(
                  report.teams().stream()
                      .flatMap(team -> team.ingresses().stream())
                      .flatMap(each -> each.problems().stream())
                      .toList());
          if (planned.isEmpty() && !migrated.isEmpty()) {
            misjudged.add(name + " " + migrated);
          }
        });
    Files.write(Path.of("target/nginx-ingresses.txt"), failing);

    assertThat(100.0 * (documents.size() - failing.size()) / documents.size())
        .as("the percentage that pass; the others are in target/nginx-ingresses.txt")
        .isGreaterThanOrEqualTo(82);
    assertThat(misjudged).isEmpty();
  }

  private static List<String> faults(List<Finding> all) {
    return all.stream()
        .filter(each -> each.severity() != Problem.Severity.NOTE)
        .map(each -> each.reason() + ": " + each.statement())
        .toList();
  }

  /** The Services and Secrets that it names. */
  private static String companions(String text) {
    Ingress ingress = Manifests.parse(Ingress.class, "%s", text);
    ingress
        .getMetadata()
        .setNamespace(requireNonNullElse(ingress.getMetadata().getNamespace(), "default"));
    ObjectKey self = ObjectKey.of(ingress);
    Stream<IngressBackend> backends =
        Stream.concat(
            Stream.ofNullable(ingress.getSpec().getDefaultBackend()),
            ingress.getSpec().getRules().stream()
                .flatMap(rule -> Stream.ofNullable(rule.getHttp()))
                .flatMap(http -> http.getPaths().stream())
                .map(HTTPIngressPath::getBackend));
    Stream<HasMetadata> services =
        Stream.concat(
                backends
                    .flatMap(backend -> Stream.ofNullable(backend.getService()))
                    .map(service -> self.sibling(service.getName())),
                AnnotationReferences.services(ingress))
            .distinct()
            .map(key -> StandIns.of(new ObjectField("Service", key, ""), List.of(ingress)));
    TestCertificates.Issued issued =
        TestCertificates.ec(
            Stream.of(
                    Stream.of("any.test"),
                    RuleTranslator.hostsOf(ingress).stream(),
                    ingress.getSpec().getTls().stream().flatMap(tls -> tls.getHosts().stream()))
                .flatMap(hosts -> hosts)
                .filter(host -> !host.equals("*"))
                .toArray(String[]::new));
    boolean keyPerUser =
        "auth-map"
            .equals(
                ingress
                    .getMetadata()
                    .getAnnotations()
                    .get(NginxAnnotations.PREFIX + "auth-secret-type"));
    Stream<ObjectKey> forTls =
        ingress.getSpec().getTls().stream()
            .map(IngressTLS::getSecretName)
            .filter(name -> name != null && !name.isEmpty())
            .map(self::sibling);
    Map<ObjectKey, Secret> secrets = new TreeMap<>();
    forTls.forEach(key -> secrets.put(key, NginxCluster.secret(key, issued)));
    AnnotationReferences.secrets(ingress)
        .forEach(
            key ->
                secrets.computeIfAbsent(
                    key,
                    unused -> {
                      Secret secret = NginxCluster.secret(key, issued);
                      return keyPerUser
                          ? secret
                              .edit()
                              .withType("Opaque")
                              .withData(Map.of("ann", NginxCluster.base64("{PLAIN}open")))
                              .build()
                          : secret;
                    }));
    return Stream.concat(services, secrets.values().stream())
        .map(JSON::asJson)
        .collect(Collectors.joining("\n---\n"));
  }
}
