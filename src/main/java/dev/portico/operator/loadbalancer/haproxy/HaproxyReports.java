package dev.portico.operator.loadbalancer.haproxy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.api.HaproxyReport;
import dev.portico.api.ResourceVersions;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.cache.OperatorCaches;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Pod;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/** The operator's side of {@link HaproxyReport}. */
@Singleton
final class HaproxyReports {
  private static final Logger LOG = Logger.getLogger(HaproxyReports.class);

  private final OperatorCaches caches;
  private final ApiWriter writer;
  private final ObjectMapper json;

  HaproxyReports(OperatorCaches caches, ApiWriter writer, ApiConnection api) {
    this.caches = caches;
    this.writer = writer;
    this.json = api.json();
  }

  /** By pod name. A pod that has not reported since etcd was last restored is left out. */
  Map<String, HaproxyReport> of(List<Pod> pods) {
    Optional<ConfigMap> stored = stored();
    Map<String, String> entries = entries(stored);
    Map<String, HaproxyReport> reports = new HashMap<>();
    for (Pod pod : pods) {
      String name = pod.getMetadata().getName();
      Optional.ofNullable(entries.get(name))
          .flatMap(this::parse)
          .filter(report -> ResourceVersions.precedes(report.revision(), stored.orElseThrow()))
          .ifPresent(report -> reports.put(name, report));
    }
    return reports;
  }

  /** The pods whose report changed. */
  Stream<Pod> reportingPods(WatchEvent<ConfigMap> change) {
    Map<String, String> before = entries(change.before());
    return entries(change.after()).entrySet().stream()
        .filter(entry -> !entry.getValue().equals(before.get(entry.getKey())))
        .flatMap(entry -> caches.pods().get(caches.own(entry.getKey())).stream());
  }

  void removeStaleReports() {
    Optional<ConfigMap> stored = stored();
    Set<String> reportingPods = entries(stored).keySet();
    List<String> gone =
        reportingPods.stream()
            .filter(
                name ->
                    caches.pods().get(caches.own(name)).isEmpty()
                        && !writer.exists(Pod.class, caches.own(name)))
            .toList();
    if (gone.size() == reportingPods.size()) {
      stored.ifPresent(writer::delete);
    } else if (!gone.isEmpty()) {
      writer.merge(
          stored.orElseThrow(), patch -> gone.forEach(patch.withObjectProperty("data")::putNull));
    }
  }

  private Optional<ConfigMap> stored() {
    return caches.reports().get(caches.own(HaproxyReport.CONFIG_MAP));
  }

  private static Map<String, String> entries(Optional<ConfigMap> reports) {
    return reports.map(ConfigMap::getData).orElse(Map.of());
  }

  private Optional<HaproxyReport> parse(String text) {
    try {
      return Optional.ofNullable(json.readValue(text, HaproxyReport.class));
    } catch (JsonProcessingException e) {
      LOG.debug("A report cannot be read, and counts as absent.", e);
      return Optional.empty();
    }
  }
}
