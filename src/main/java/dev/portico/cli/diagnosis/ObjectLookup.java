package dev.portico.cli.diagnosis;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;

/** Reads objects from a cluster or from memory. A kind that is not installed has none. */
public interface ObjectLookup {
  <T extends HasMetadata> ReadResult<T> get(Class<T> type, ObjectKey key);

  /**
   * Lists the objects that have all of the labels. The namespace is empty for all namespaces, and
   * for a cluster-scoped kind.
   */
  <T extends HasMetadata> ReadResult<T> list(
      Class<T> type, String namespace, Map<String, String> labels);

  default <T extends HasMetadata> ReadResult<T> list(Class<T> type, String namespace) {
    return list(type, namespace, Map.of());
  }

  default <T extends HasMetadata> ReadResult<T> listAll(Class<T> type) {
    return list(type, "");
  }

  default <T extends HasMetadata> ReadResult<T> get(Class<T> type, String clusterScopedName) {
    return get(type, ObjectKey.clusterScoped(clusterScopedName));
  }
}
