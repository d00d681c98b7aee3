package dev.portico.e2e;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** kubernetes/monitoring against the pods that it is meant to scrape. */
class MonitoringE2E {
  private static final Path MONITORING = Path.of("kubernetes", "monitoring");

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
        insecureSkipTLSVerify: true
        service: {namespace: %s, name: haproxy-default}
      """
          .formatted(Cluster.SYSTEM);

  @Test
  void everyMetricOfTheAlertsAndTheDashboardIsExported() throws IOException {
    Set<String> named =
        metrics(
            Files.readString(MONITORING.resolve("alerts.yaml"))
                + Files.readString(MONITORING.resolve("dashboard.json")));
    JsonNode monitor =
        new com.fasterxml.jackson.dataformat.yaml.YAMLMapper()
            .readTree(MONITORING.resolve("pod-monitor.yaml").toFile());
    String selector =
        monitor
            .at("/spec/selector/matchLabels")
            .propertyStream()
            .map(label -> label.getKey() + "=" + label.getValue().asText())
            .collect(Collectors.joining(","));
    String port = monitor.at("/spec/podMetricsEndpoints/0/port").asText();
    assertThat(named).hasSizeGreaterThan(15);

    Sandbox.kubectl(SUBJECTS, "apply", "-f", "-");
    try {
      eventually(
          () ->
              assertThat(
                      Sandbox.pods(Cluster.SYSTEM, selector).stream()
                          .filter(pod -> !pod.isMarkedForDeletion())
                          .flatMap(pod -> metrics(samples(pod, port)).stream()))
                  .containsAll(named));
    } finally {
      Sandbox.kubectl(SUBJECTS, "delete", "-f", "-");
    }
    assertThat(Sandbox.pods(Cluster.SYSTEM, selector))
        .extracting(pod -> pod.getMetadata().getLabels().get("app.kubernetes.io/component"))
        .contains("operator", "agent", "haproxy");
  }

  private static String samples(Pod pod, String portName) {
    ContainerPort port =
        pod.getSpec().getContainers().get(0).getPorts().stream()
            .filter(each -> portName.equals(each.getName()))
            .findFirst()
            .orElseThrow();
    return HttpCall.to(pod.getStatus().getPodIP(), port.getContainerPort())
        .path("/metrics")
        .send()
        .body()
        .replaceAll("(?m)^#.*", "");
  }

  private static Set<String> metrics(String text) {
    return Pattern.compile("\\bportico_\\w+")
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }
}
