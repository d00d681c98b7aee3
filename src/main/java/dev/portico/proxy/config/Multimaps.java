package dev.portico.proxy.config;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Maps of sets that keep no empty set. */
final class Multimaps {
  private Multimaps() {}

  static <K, V> Set<V> get(Map<K, Set<V>> map, K key) {
    return map.getOrDefault(key, Set.of());
  }

  static <K, V> void add(Map<K, Set<V>> map, K key, V value) {
    map.computeIfAbsent(key, unused -> new HashSet<>(2)).add(value);
  }

  static <K, V> void remove(Map<K, Set<V>> map, K key, V value) {
    Set<V> values = map.get(key);
    if (values != null && values.remove(value) && values.isEmpty()) {
      map.remove(key);
    }
  }
}
