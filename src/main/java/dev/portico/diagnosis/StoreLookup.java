package dev.portico.diagnosis;

import dev.portico.api.ObjectKey;
import dev.portico.offline.ObjectStore;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;

/** Objects in memory, all of which may be read. */
public record StoreLookup(ObjectStore store) implements Lookup {
  @Override
  public <T extends HasMetadata> Seen<T> get(Class<T> type, ObjectKey key) {
    return Seen.of(store.find(type, key).stream().toList());
  }

  @Override
  public <T extends HasMetadata> Seen<T> list(
      Class<T> type, String namespace, Map<String, String> labels) {
    return Seen.of(
        store.all(type).stream()
            .filter(
                each -> namespace.isEmpty() || namespace.equals(each.getMetadata().getNamespace()))
            .filter(
                each -> each.getMetadata().getLabels().entrySet().containsAll(labels.entrySet()))
            .toList());
  }
}
