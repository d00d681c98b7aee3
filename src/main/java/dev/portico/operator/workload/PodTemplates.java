package dev.portico.operator.workload;

import dev.portico.api.StoredNames;
import io.fabric8.kubernetes.api.model.HTTPGetActionBuilder;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.ProbeBuilder;
import java.util.Map;
import java.util.TreeMap;

/** What the HAProxy pods and the agents have in common. */
public final class PodTemplates {
  /** The name of the container port that the probes ask. */
  public static final String STATUS_PORT_NAME = "status";

  private PodTemplates() {}

  /** The standard labels, and the one that selects the workload's pods. Sorted. */
  public static Map<String, String> labels(String component, String selectorKey, String name) {
    return new TreeMap<>(
        Map.of(
            "app.kubernetes.io/name",
            "portico",
            "app.kubernetes.io/component",
            component,
            StoredNames.MANAGED_BY_LABEL,
            StoredNames.MANAGED_BY,
            selectorKey,
            name));
  }

  public static Probe startupProbe() {
    return probe("/healthz", 1, 120);
  }

  public static Probe livenessProbe() {
    return probe("/healthz", 10, 6);
  }

  public static Probe readinessProbe() {
    return probe("/readyz", 2, 3);
  }

  private static Probe probe(String path, int periodSeconds, int failures) {
    return new ProbeBuilder()
        .withHttpGet(
            new HTTPGetActionBuilder().withPath(path).withNewPort(STATUS_PORT_NAME).build())
        .withPeriodSeconds(periodSeconds)
        .withTimeoutSeconds(5)
        .withFailureThreshold(failures)
        .build();
  }
}
