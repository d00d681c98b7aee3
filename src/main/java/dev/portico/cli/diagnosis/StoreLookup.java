package dev.portico.cli.diagnosis;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;

/** Looks objects up in an in-memory store, where no read is forbidden. */
public record StoreLookup(ObjectStore store) implements ObjectLookup {
  @Override
  public <T extends HasMetadata> ReadResult<T> get(Class<T> type, ObjectKey key) {
    return ReadResult.of(store.find(type, key).stream().toList());
  }

  @Override
  public <T extends HasMetadata> ReadResult<T> list(
      Class<T> type, String namespace, Map<String, String> labels) {
    return ReadResult.of(
        store.all(type).stream()
            .filter(
                each -> namespace.isEmpty() || namespace.equals(each.getMetadata().getNamespace()))
            .filter(
                each -> each.getMetadata().getLabels().entrySet().containsAll(labels.entrySet()))
            .toList());
  }
}
