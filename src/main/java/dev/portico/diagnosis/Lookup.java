package dev.portico.diagnosis;

import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;

/** Where objects come from. A kind that is not installed has none. */
public interface Lookup {
  <T extends HasMetadata> Seen<T> get(Class<T> type, ObjectKey key);

  /** Those with all of the labels. An empty namespace stands for all of them, or for none. */
  <T extends HasMetadata> Seen<T> list(Class<T> type, String namespace, Map<String, String> labels);

  default <T extends HasMetadata> Seen<T> list(Class<T> type, String namespace) {
    return list(type, namespace, Map.of());
  }

  default <T extends HasMetadata> Seen<T> get(Class<T> type, String clusterScopedName) {
    return get(type, ObjectKey.clusterScoped(clusterScopedName));
  }
}
