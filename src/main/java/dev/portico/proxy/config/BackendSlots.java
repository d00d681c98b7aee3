package dev.portico.proxy.config;

import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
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

  /**
   * The last eighth of a pool is rationed, so that one namespace's burst leaves some for others.
   */
  private static final int RATIONED_PART = 8;

  private static final int RATION = 2;

  private final int minBackends;
  private final Map<BackendPool, BitSet> used = new EnumMap<>(BackendPool.class);

  /** By namespace, since the last reload. */
  private final Map<String, Integer> rationsTaken = new HashMap<>();

  private final Set<BackendSlot> checked = new HashSet<>();
  private BackendLayout layout = BackendLayout.EMPTY;

  BackendSlots(int minBackends) {
    this.minBackends = minBackends;
  }

  /** May be one that only the next process has. */
  BackendSlot take(BackendPool pool, Optional<HealthCheckConfig> check, String namespace) {

    int size = layout.size(pool);
    int spare = size - used(pool).get(0, size).cardinality();
    boolean waits =
        spare <= Math.min(size / RATIONED_PART, AMPLE_SPARE / 2)
            && rationsTaken.merge(namespace, 1, Integer::sum) > RATION;
    int index = used(pool).nextClearBit(waits ? size : 0);
    used(pool).set(index);
    BackendSlot slot = new BackendSlot(pool, index, check);
    check.ifPresent(unused -> checked.add(slot));
    return slot;
  }

  void release(BackendSlot slot) {
    checked.remove(slot);
    used(slot.pool()).clear(slot.index());
  }

  BackendLayout wanted() {
    Map<BackendPool, Integer> sizes = new EnumMap<>(BackendPool.class);
    for (BackendPool pool : BackendPool.values()) {
      int least =
          pool == BackendPool.ROUND_ROBIN
              ? minBackends
              : minBackends / ROUND_ROBIN_BACKENDS_PER_OTHER;
      int size = Math.max(layout.size(pool), Math.max(least, 2));
      BitSet taken = used(pool);
      while (size < taken.length()
          || size - taken.cardinality() < Math.min(size / 4, AMPLE_SPARE)) {
        size += Math.min(3 * size, MAX_GROWTH);
      }
      sizes.put(pool, size);
    }
    return new BackendLayout(sizes, Set.copyOf(checked));
  }

  void reloaded(BackendLayout started) {
    layout = started;
    rationsTaken.clear();
  }

  private BitSet used(BackendPool pool) {
    return used.computeIfAbsent(pool, unused -> new BitSet());
  }
}
