package dev.portico.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.cli.InProcessCli.Result;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.diagnosis.StoreLookup;
import dev.portico.cli.explain.IngressNotes;
import dev.portico.cli.explain.url.ExplainRequest;
import dev.portico.cli.explain.url.HeaderArguments;
import dev.portico.cli.explain.url.UrlChain;
import dev.portico.cli.manifest.InputFiles;
import dev.portico.cli.manifest.ManifestReader;
import dev.portico.cli.manifest.ManifestSet;
import dev.portico.cli.plan.OfflineRun;
import dev.portico.cli.render.TextRenderer;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.PlanReport;
import dev.portico.cli.report.StatusReport;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Secret;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What plan makes of the ConfigMap that a class names, and how the commands show notes. */
class ConfigMapsAndNotesTest {
  private static final String CLASS =
      """
      apiVersion: portico.dev/v1alpha1
      kind: LoadBalancerClass
      metadata: {name: edge}
      spec:
        haproxy: {%s}
        ingressNginx: {configMap: {namespace: default, name: settings}}
      """;
  private static final Problem NOTE =
      Reason.MET_OTHERWISE.at(
          new ObjectField("Ingress", new ObjectKey("a", "b"), ""), "it is met", "");

  private static String configMap(String name, String data) {
    return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: "
        + name
        + "}, data: {"
        + data
        + "}}\n";
  }

  private static Result plan(String input, String... more) {
    return InProcessCli.run(
        input, Stream.concat(Stream.of("plan", "-f", "-"), Stream.of(more)).toArray(String[]::new));
  }

  private static List<String> problems(String input) {
    return plan(input, "-o", "json").as(PlanReport.class).problems().stream()
        .map(each -> each.severity() + " " + each.reason())
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          use-forwarded-headers: 'true'  | ``                              | WARNING NoEffect
          use-forwarded-headers: 'true'  | trustedProxies: [192.0.2.0/24]  | NOTE MetOtherwise
          use-forwarded-headers: 'false' | ``                              | NOTE MetOtherwise
          use-proxy-protocol: 'true'     | trustedProxies: [192.0.2.0/24]  | WARNING NoEffect
          ssl-protocols: TLSv1.3         | ``                              | WARNING NoEffect
          ssl-protocols: TLSv1.3         | minTlsVersion: TLSv1.3          | NOTE MetOtherwise
          ssl-protocols: TLSv1 TLSv1.2   | ``                              | WARNING NoEffect
          use-gzip: 'true'               | ``                              | WARNING NoEffect
          use-gzip: 'false'              | ``                              | NOTE MetOtherwise
          main-snippet: x                | ``                              | ERROR ProtectionNotEnforced
          main-snippet: ''               | ``                              | NOTE MetOtherwise
          no-such-key: x                 | ``                              | NOTE IgnoredByIngressNginx
          """)
  void eachKeyThatIsNotHonouredIsReported(String data, String haproxy, String problem) {
    assertThat(problems(CLASS.formatted(haproxy) + configMap("settings", data + ", hsts: 'true'")))
        .containsExactly(problem);
  }

  @Test
  void aConfigMapCountsOnlyIfItIsNamed() {
    String edge = CLASS.formatted("");
    assertThat(problems(edge)).containsExactly("ERROR InvalidSetting");
    assertThat(problems(edge + configMap("settings", "hsts: true")))
        .containsExactly("ERROR InvalidValue");
    assertThat(
            problems(
                edge
                    + configMap("settings", "")
                    + configMap("app", "a: [1], b: '${HOME}'")
                    + configMap("twice", "a: b")
                    + configMap("twice", "a: c")))
        .isEmpty();
  }

  @Test
  void everyKeyOfASecretIsKept() {
    String text =
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {ca.crl: YQ==}, stringData:"
            + " {auth: 'u:$apr1$X', bob: $2y$ABC}}";
    ManifestSet read =
        ManifestReader.read(List.of(new InputFiles.Source("s", text.getBytes(UTF_8))), "default");
    assertThat(read.problems()).isEmpty();
    assertThat(((Secret) read.manifests().get(0).object()).getData())
        .containsOnlyKeys("ca.crl", "auth", "bob");
  }

  @Test
  void aPlanListsNotesAndPasses() {
    String input = CLASS.formatted("") + configMap("settings", "worker-processes: '4'");
    assertThat(plan(input).out())
        .contains("stdin:8: note: MetOtherwise", "0 routes, no problems and 1 note.");
    assertThat(
            List.of(
                plan(input),
                plan(input, "-o", "json"),
                plan(input, "-o", "yaml"),
                plan(input, "-o", "mermaid")))
        .allSatisfy(
            result -> {
              assertThat(result.status()).isZero();
              assertThat(result.out() + result.err()).contains("MetOtherwise");
            });
  }

  @Test
  void statusShowsFewNotesAndPutsThemLast() {
    List<Finding> findings = new ArrayList<>(Collections.nCopies(30, Finding.of(NOTE)));
    assertThat(new StatusReport(findings, List.of(), List.of()).passes()).isTrue();
    findings.add(Finding.of(Reason.POD_FAILING.withoutObject("It fails", "")));
    String text = TextRenderer.of(new StatusReport(findings, List.of(), List.of()), false);
    assertThat(text)
        .startsWith("error: PodFailing")
        .contains("And 27 more")
        .endsWith("1 error, 0 warnings and 30 notes.\n");
  }

  @Test
  void explainListsTheNotesOfTheIngressThatWins() {
    byte[] ingress =
        """
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: {name: b}
        spec: {rules: [{host: b.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: s, port: {number: 80}}}}]}}]}
        ---
        {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}]}}
        """
            .getBytes(UTF_8);
    Instant now = Instant.now();
    ObjectStore cluster =
        new OfflineRun(
                ManifestReader.read(List.of(new InputFiles.Source("i", ingress)), "a"),
                Optional.of(ProviderKind.HAPROXY),
                now)
            .cluster();
    RouteTable table = cluster.all(RouteTable.class).get(0);
    table.setStatus(
        new RouteTableStatus(
            table.getStatus().claims(), List.of(NOTE), table.getStatus().conditions()));
    DiagnosisContext context =
        new DiagnosisContext(
            new StoreLookup(cluster),
            false,
            "a",
            DiagnosisContext.Scope.ALL,
            "portico-system",
            now);
    ExplainRequest request =
        new ExplainRequest(
            ((ExplainSubject.OfUrl) ExplainSubject.parse("b.test")).url(),
            "GET",
            HeaderArguments.parse(List.of()).ifValid().orElseThrow(),
            Optional.empty(),
            Optional.empty());

    Explanation explanation = IngressNotes.add(UrlChain.explain(context, request), context);

    assertThat(explanation.passes()).isTrue();
    assertThat(TextRenderer.of(explanation, false))
        .contains("note: MetOtherwise\n  Ingress a/b: it is met.");
  }
}
