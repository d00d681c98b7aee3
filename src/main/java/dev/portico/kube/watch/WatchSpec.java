package dev.portico.kube.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.kube.client.ApiPaths;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What to watch, and how much of it to keep.
 *
 * @param namespace empty for all
 * @param selectors query parameters
 * @param optional whether the kind's CRD may be absent, which then reads as no objects
 * @param prune strips a freshly decoded object of what nobody reads
 */
public record WatchSpec<T extends HasMetadata>(
    Class<T> type,
    String namespace,
    Map<String, String> selectors,
    boolean optional,
    Consumer<T> prune) {

  /** Keeps everything but the managed fields and kubectl's copy of the manifest. */
  public static <T extends HasMetadata> WatchSpec<T> of(Class<T> type) {
    return new WatchSpec<>(type, "", Map.of(), false, WatchSpec::dropBookkeeping);
  }

  public static void dropBookkeeping(HasMetadata object) {
    object.getMetadata().setManagedFields(List.of());
    object
        .getMetadata()
        .getAnnotations()
        .remove("kubectl.kubernetes.io/last-applied-configuration");
  }

  public WatchSpec<T> inNamespace(String only) {
    return new WatchSpec<>(type, only, selectors, optional, prune);
  }

  public WatchSpec<T> labelled(String labelSelector) {
    return selecting("labelSelector", labelSelector);
  }

  public WatchSpec<T> named(String name) {
    return selecting("fieldSelector", "metadata.name=" + name);
  }

  public WatchSpec<T> ifInstalled() {
    return new WatchSpec<>(type, namespace, selectors, true, prune);
  }

  /** Replaces the default pruning. */
  public WatchSpec<T> prunedBy(Consumer<T> pruning) {
    return new WatchSpec<>(type, namespace, selectors, optional, pruning);
  }

  String resource() {
    return HasMetadata.getFullResourceName(type);
  }

  /**
   * An answer is held whole until it is pruned, and Helm's Secrets and tenants' dashboards run to a
   * megabyte each.
   */
  boolean isBulky() {
    return type == Secret.class || (type == ConfigMap.class && namespace.isEmpty());
  }

  String pageSize() {
    return isBulky() ? "50" : "500";
  }

  String path() {
    return ApiPaths.collection(type, namespace);
  }

  String pathWith(Map<String, String> parameters) {
    return Stream.concat(selectors.entrySet().stream(), parameters.entrySet().stream())
        .sorted(Map.Entry.comparingByKey())
        .filter(parameter -> !parameter.getValue().isEmpty())
        .map(parameter -> parameter.getKey() + "=" + URLEncoder.encode(parameter.getValue(), UTF_8))
        .collect(Collectors.joining("&", path() + "?", ""));
  }

  private WatchSpec<T> selecting(String parameter, String value) {
    Map<String, String> more = new HashMap<>(selectors);
    more.put(parameter, value);
    return new WatchSpec<>(type, namespace, Map.copyOf(more), optional, prune);
  }
}
