package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.PlanReport;
import dev.portico.cli.report.ServedBackend;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A folder under src/test/resources/routing: manifests in in.yaml, and in expected.yaml where each
 * request goes and which problems are reported.
 */
public record RoutingCase(String name, List<HasMetadata> input, Expected expected) {
  private static final Path ROOT = Path.of("src/test/resources/routing");

  /**
   * The content of expected.yaml.
   *
   * @param requests from "host/path" to "namespace/service:port", "404" or "503"
   * @param problems from an Ingress to the reasons, sorted
   */
  public record Expected(
      LinkedHashMap<String, String> requests, Map<String, List<String>> problems) {}

  public static List<RoutingCase> all() throws IOException {
    List<RoutingCase> cases = new ArrayList<>();
    for (Path folder : children(ROOT)) {
      assertThat(children(folder))
          .containsExactly(folder.resolve("expected.yaml"), folder.resolve("in.yaml"));
      cases.add(
          new RoutingCase(
              folder.getFileName().toString(),
              Manifests.parseAll(Files.readString(folder.resolve("in.yaml"))),
              Manifests.parse(
                  Expected.class, "%s", Files.readString(folder.resolve("expected.yaml")))));
    }
    return cases;
  }

  /** The answer to each expected request, from a function of host and path. */
  public Map<String, String> answers(BinaryOperator<String> send) {
    assertThat(expected.requests()).isNotEmpty();
    Map<String, String> answers = new LinkedHashMap<>();
    for (String url : expected.requests().keySet()) {
      answers.put(
          url, send.apply(url.substring(0, url.indexOf('/')), url.substring(url.indexOf('/'))));
    }
    return answers;
  }

  /** In the form of {@link Expected#problems}. */
  public Map<String, List<String>> reasons(Function<ObjectKey, List<Problem>> problemsOf) {
    return input.stream()
        .filter(Ingress.class::isInstance)
        .map(ObjectKey::of)
        .filter(key -> !problemsOf.apply(key).isEmpty())
        .collect(
            Collectors.toMap(
                ObjectKey::toString,
                key -> problemsOf.apply(key).stream().map(Problem::reason).sorted().toList()));
  }

  /** Runs a command on the case's file, after the class that every case takes for granted. */
  public InProcessCli.Result offline(String... command) {
    String classes =
        Serialization.asYaml(Manifests.loadBalancerClass("portico", "haproxy: {}"))
            + Serialization.asYaml(Manifests.ingressClass("portico", "portico"));
    return InProcessCli.run(
        classes,
        Stream.concat(
                Arrays.stream(command),
                Stream.of("-f", "-", "-f", ROOT.resolve(name).resolve("in.yaml").toString()))
            .toArray(String[]::new));
  }

  /** What explain -f says of each request, in the form of {@link Expected#requests}. */
  public Map<String, String> explained() {
    return answers(
        (host, path) ->
            outcome(offline("explain", "-o", "json", host + path).as(Explanation.class)));
  }

  /** What plan reports, in the form of {@link Expected#problems}. */
  public Map<String, List<String>> planned() {
    return offline("plan", "-o", "json", "--ignore", "DuplicateObject")
        .as(PlanReport.class)
        .problems()
        .stream()
        .sorted(Comparator.comparing(Finding::reason))
        .collect(
            Collectors.groupingBy(
                problem -> problem.object().replace("Ingress ", ""),
                Collectors.mapping(Finding::reason, Collectors.toList())));
  }

  public static String outcome(Explanation explanation) {
    ServedBackend backend = explanation.backend();
    return explanation.status() != null
        ? explanation.status().toString()
        : backend.service() + ":" + backend.portName();
  }

  @Override
  public String toString() {
    return name;
  }

  private static List<Path> children(Path folder) throws IOException {
    try (Stream<Path> children = Files.list(folder)) {
      return children.sorted().toList();
    }
  }
}
