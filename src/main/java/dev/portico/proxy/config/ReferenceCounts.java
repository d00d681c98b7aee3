package dev.portico.proxy.config;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Counts the routes that use something. It is given up in two steps, a mark and a later sweep,
 * since a request may have read the old route a moment before it changed.
 */
final class ReferenceCounts<T> {
  private final Map<T, Integer> counts = new HashMap<>();
  private final Set<T> unused = new HashSet<>();
  private final Set<T> marked = new HashSet<>();

  /** Returns whether the thing has to be made. */
  boolean add(T thing) {
    boolean kept = unused.remove(thing) || marked.remove(thing);
    return counts.merge(thing, 1, Integer::sum) == 1 && !kept;
  }

  void remove(T thing) {
    if (counts.computeIfPresent(thing, (same, count) -> count == 1 ? null : count - 1) == null) {
      unused.add(thing);
    }
  }

  void markUnused() {
    marked.addAll(unused);
    unused.clear();
  }

  /** Forgets and returns what was marked, and has not been used since. */
  List<T> sweep() {
    List<T> expired = List.copyOf(marked);
    marked.clear();
    return expired;
  }
}
