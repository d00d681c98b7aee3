package dev.portico.testing;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Watches a value of each object, so that a change shows even if it is undone at once. */
public final class ValueHistory implements AutoCloseable {
  private final Cluster cluster;
  private final List<SharedIndexInformer<?>> informers = new ArrayList<>();
  private final Map<String, List<String>> values = new TreeMap<>();

  public ValueHistory(Cluster cluster) {
    this.cluster = cluster;
  }

  public <T extends HasMetadata> ValueHistory watch(Class<T> kind, Function<T, Object> value) {
    informers.add(
        cluster
            .client()
            .resources(kind)
            .inAnyNamespace()
            .inform(
                new ResourceEventHandler<T>() {
                  @Override
                  public void onAdd(T object) {
                    note(object, value.apply(object));
                  }

                  @Override
                  public void onUpdate(T before, T object) {
                    note(object, value.apply(object));
                  }

                  @Override
                  public void onDelete(T object, boolean finalStateUnknown) {
                    note(object, "deleted");
                  }
                }));
    return this;
  }

  /** The values in their order, by "Kind namespace/name", for the objects that had several. */
  public synchronized Map<String, List<String>> changes() {
    Map<String, List<String>> changes = new TreeMap<>();
    values.forEach(
        (object, seen) -> {
          if (seen.size() > 1) {
            changes.put(object, List.copyOf(seen));
          }
        });
    return changes;
  }

  @Override
  public void close() {
    informers.forEach(SharedIndexInformer::close);
  }

  private synchronized void note(HasMetadata object, Object value) {
    List<String> seen =
        values.computeIfAbsent(
            object.getKind() + " " + Cache.metaNamespaceKeyFunc(object), key -> new ArrayList<>());
    if (seen.isEmpty() || !seen.get(seen.size() - 1).equals(value.toString())) {
      seen.add(value.toString());
    }
  }
}
