package dev.portico.e2e;

import static dev.portico.testing.Cluster.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.portico.compatibility.MetricLabels;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.TestCertificates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** kubernetes/monitoring against the pods that it is meant to scrape. */
class MonitoringE2E {
  private static final Path MONITORING = Path.of("kubernetes", "monitoring");
  private static final Pattern METRIC = Pattern.compile("\\b(portico_\\w+)(?:\\{([^}]+)})?");

  /**
   * Some metrics exist only for a pool or a monitored API. HAProxy stands in for the API's server.
   */
  static final String SUBJECTS =
      """
      apiVersion: portico.dev/v1alpha1
      kind: AddressPool
      metadata: {name: monitored}
      spec: {addresses: [192.0.2.250], assignment: OnRequest}
      ---
      apiVersion: portico.dev/v1alpha1
      kind: APIServiceMonitor
      metadata: {name: monitored}
      spec: {names: [v1.monitored.example.com]}
      ---
      apiVersion: apiregistration.k8s.io/v1
      kind: APIService
      metadata: {name: v1.monitored.example.com}
      spec:
        group: monitored.example.com
        version: v1
        groupPriorityMinimum: 100
        versionPriority: 100
        caBundle: %s
        service: {namespace: %s, name: haproxy-default}
      """
          .formatted(
              Base64.getEncoder()
                  .encodeToString(
                      TestCertificates.ec("another-ca").certificatePem().getBytes(UTF_8)),
              Cluster.SYSTEM);

  private final String selector;
  private final String port;

  MonitoringE2E() throws IOException {
    JsonNode monitor = new YAMLMapper().readTree(MONITORING.resolve("pod-monitor.yaml").toFile());
    selector =
        monitor
            .at("/spec/selector/matchLabels")
            .propertyStream()
            .map(label -> label.getKey() + "=" + label.getValue().asText())
            .collect(Collectors.joining(","));
    port = monitor.at("/spec/podMetricsEndpoints/0/port").asText();
  }

  @Test
  void everyMetricOfTheAlertsTheDashboardAndEarlierReleasesIsExported() throws IOException {
    Set<String> named =
        metrics(
                Files.readString(MONITORING.resolve("alerts.yaml"))
                    + Files.readString(MONITORING.resolve("dashboard.json")))
            .collect(Collectors.toSet());
    assertThat(named)
        .hasSizeGreaterThan(15)
        .contains("portico_haproxy_responses_total{code=\"5xx\"}");

    Sandbox.kubectl(SUBJECTS, "apply", "-f", "-");
    try {
      eventually(() -> assertThat(metrics(scrape())).containsAll(named));
      awaitListedMetrics();
    } finally {
      Sandbox.kubectl(SUBJECTS, "delete", "-f", "-");
    }
    assertThat(Sandbox.pods(Cluster.SYSTEM, selector))
        .extracting(pod -> pod.getMetadata().getLabels().get("app.kubernetes.io/component"))
        .contains("operator", "agent", "haproxy");
  }

  @Test
  void noLabelHoldsWhatTenantsOrTheirClientsChoose() {
    String address = Sandbox.address(Sandbox.CLUSTER.apply(IngressE2E.echo("unbounded")));
    Sandbox.pod(HttpCall.to(address, 80).host("unbounded.example.com").path("/unbounded"));

    assertThat(scrape()).contains("portico_resources{").doesNotContain("unbounded", "echo");
  }

  void awaitListedMetrics() {
    eventually(
        () -> {
          Set<String> exported = MetricLabels.in(scrapeAfterHealthCheck());
          assertThat(MetricLabels.listed().stream().filter(line -> !exported.contains(line)))
              .as("users rely on these, and no pod exports them")
              .isEmpty();
        });
  }

  /** An agent counts health checks from the first one on. */
  String scrapeAfterHealthCheck() {
    HttpCall.to("192.0.2.11", 10256).path("/healthz").send();
    return scrape();
  }

  private String scrape() {
    return Sandbox.pods(Cluster.SYSTEM, selector).stream()
        .filter(pod -> !pod.isMarkedForDeletion())
        .map(pod -> Sandbox.samples(pod, port))
        .collect(Collectors.joining("\n"));
  }

  /** Each as its name, and also as its name with each label that is in braces behind it. */
  private static Stream<String> metrics(String text) {
    return METRIC
        .matcher(text.replace("\\\"", "\""))
        .results()
        .flatMap(
            metric ->
                Stream.concat(
                    Stream.of(metric.group(1)),
                    Stream.ofNullable(metric.group(2))
                        .flatMap(labels -> Stream.of(labels.split(",")))
                        .map(label -> metric.group(1) + "{" + label + "}")));
  }
}
