package dev.portico.kube.watch;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds cached objects by keys derived from them. An update never hides an object for a moment. */
public final class CacheIndex<K, T extends HasMetadata> {
  private final Function<T, ? extends Collection<K>> keysOf;
  private final Map<K, Map<ObjectKey, T>> objects = new ConcurrentHashMap<>();

  CacheIndex(Function<T, ? extends Collection<K>> keysOf) {
    this.keysOf = keysOf;
  }

  public List<T> get(K key) {
    return List.copyOf(objects.getOrDefault(key, Map.of()).values());
  }

  /** Without a copy, so it may show changes that are made meanwhile. */
  public Stream<T> stream(K key) {
    return objects.getOrDefault(key, Map.of()).values().stream();
  }

  public Optional<T> any(K key) {
    return stream(key).findAny();
  }

  public Set<K> keys() {
    return Set.copyOf(objects.keySet());
  }

  void update(WatchEvent<T> change) {
    ObjectKey id = change.key();
    Set<K> stale = new HashSet<>();
    change.before().map(keysOf).ifPresent(stale::addAll);
    change
        .after()
        .ifPresent(
            object -> {
              for (K key : keysOf.apply(object)) {
                objects.computeIfAbsent(key, unused -> new ConcurrentHashMap<>(2)).put(id, object);
                stale.remove(key);
              }
            });
    for (K key : stale) {
      Map<ObjectKey, T> those = objects.get(key);
      if (those != null && those.remove(id) != null && those.isEmpty()) {
        objects.remove(key);
      }
    }
  }
}
