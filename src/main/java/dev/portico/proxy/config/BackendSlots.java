package dev.portico.proxy.config;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Which backends are assigned, and how many the next process should have. */
final class BackendSlots {
  /** Few targets have affinity or carry streams. */
  private static final int ROUND_ROBIN_BACKENDS_PER_OTHER = 4;

  /** A pool grows fourfold, but by no more than this, since each spare backend takes memory. */
  private static final int MAX_GROWTH = 4096;

  /** A pool grows when a quarter of it is spare, or this many, so that no route waits for that. */
  private static final int AMPLE_SPARE = 256;

  private final int minBackends;
  private final Map<BackendPool, Integer> handedOut = new EnumMap<>(BackendPool.class);
  private final Map<BackendPool, Deque<BackendSlot>> free = new EnumMap<>(BackendPool.class);
  private final Set<BackendSlot> dedicated = new HashSet<>();
  private int nextDedicated;
  private BackendLayout layout = BackendLayout.EMPTY;

  BackendSlots(int minBackends) {
    this.minBackends = minBackends;
  }

  /** May be one that the running process lacks; see {@link #fitRunningProcess}. */
  BackendSlot take(BackendPool pool, Optional<HealthCheckConfig> check) {
    if (check.isPresent()) {
      BackendSlot made = new BackendSlot(pool, nextDedicated++, check);
      dedicated.add(made);
      return made;
    }
    BackendSlot returned = free(pool).pollFirst();
    return returned != null
        ? returned
        : new BackendSlot(pool, handedOut.merge(pool, 1, Integer::sum) - 1, check);
  }

  void release(BackendSlot slot) {
    if (!dedicated.remove(slot)) {
      free(slot.pool()).addLast(slot);
    }
  }

  boolean fitRunningProcess() {
    return layout.dedicated().containsAll(dedicated)
        && handedOut.entrySet().stream()
            .allMatch(pool -> pool.getValue() <= layout.size(pool.getKey()));
  }

  BackendLayout wanted() {
    Map<BackendPool, Integer> sizes = new EnumMap<>(BackendPool.class);
    for (BackendPool pool : BackendPool.values()) {
      int least =
          pool == BackendPool.ROUND_ROBIN
              ? minBackends
              : minBackends / ROUND_ROBIN_BACKENDS_PER_OTHER;
      int size = Math.max(layout.size(pool), Math.max(least, 2));
      int used = handedOut.getOrDefault(pool, 0);
      while (size < used || size - used + free(pool).size() < Math.min(size / 4, AMPLE_SPARE)) {
        size += Math.min(3 * size, MAX_GROWTH);
      }
      sizes.put(pool, size);
    }
    // A dedicated backend that is no longer used is not worth a reload.
    return new BackendLayout(
        sizes,
        layout.dedicated().containsAll(dedicated) ? layout.dedicated() : Set.copyOf(dedicated));
  }

  void reloaded(BackendLayout started) {
    layout = started;
  }

  private Deque<BackendSlot> free(BackendPool pool) {
    return free.computeIfAbsent(pool, unused -> new ArrayDeque<>());
  }
}
