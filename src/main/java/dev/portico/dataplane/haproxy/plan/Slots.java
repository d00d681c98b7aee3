package dev.portico.dataplane.haproxy.plan;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Which backends are lent, and how many the next process should have. */
final class Slots {
  /** HTTP/2 backends are rarer, and dearer because of their vacant servers. */
  private static final int HTTP1_BACKENDS_PER_HTTP2 = 64;

  private final int minBackends;
  private final Map<Pool, Integer> touched = new EnumMap<>(Pool.class);
  private final Map<Pool, Deque<Slot>> free = new EnumMap<>(Pool.class);
  private final Map<Slot, Integer> enlarged = new HashMap<>();
  private final Set<Slot> tailored = new HashSet<>();
  private int nextTailored;
  private Layout layout = Layout.EMPTY;

  Slots(int minBackends) {
    this.minBackends = minBackends;
  }

  /** May be one that the running process lacks; see {@link #fit}. */
  Slot take(Pool pool, Tailoring tailoring) {
    if (!tailoring.equals(Tailoring.NONE)) {
      // A reload is due now, which is the time to forget those that were given back.
      enlarged.keySet().removeIf(slot -> slot.isTailored() && !tailored.contains(slot));
      Slot made = new Slot(pool, nextTailored++, tailoring);
      tailored.add(made);
      return made;
    }
    Slot returned = free(pool).pollFirst();
    return returned != null
        ? returned
        : new Slot(pool, touched.merge(pool, 1, Integer::sum) - 1, tailoring);
  }

  void giveBack(Slot slot) {
    if (!tailored.remove(slot)) {
      free(slot.pool()).addLast(slot);
    }
  }

  int seats(Slot slot) {
    return layout.seats(slot);
  }

  /** Servers beyond the seats work meanwhile, but without reusing connections. */
  void needSeats(Slot slot, int count) {
    if (slot.usualSeats() > 0 && count > enlarged.getOrDefault(slot, slot.usualSeats())) {
      enlarged.put(slot, 2 * count);
    }
  }

  boolean fit() {
    return layout.tailored().containsAll(tailored)
        && touched.entrySet().stream()
            .allMatch(pool -> pool.getValue() <= layout.size(pool.getKey()));
  }

  /** Doubles each pool until a quarter of it is spare. */
  Layout wanted() {
    Map<Pool, Integer> sizes = new EnumMap<>(Pool.class);
    for (Pool pool : Pool.values()) {
      int least = pool == Pool.HTTP1 ? minBackends : minBackends / HTTP1_BACKENDS_PER_HTTP2;
      int size = Math.max(layout.size(pool), Math.max(least, 2));
      int used = touched.getOrDefault(pool, 0);
      while (size < used || (used - free(pool).size()) * 4L > size * 3L) {
        size *= 2;
      }
      sizes.put(pool, size);
    }
    // A tailored backend that is no longer used is not worth a reload.
    return new Layout(
        sizes,
        Map.copyOf(enlarged),
        layout.tailored().containsAll(tailored) ? layout.tailored() : Set.copyOf(tailored));
  }

  void reloaded(Layout started) {
    layout = started;
  }

  private Deque<Slot> free(Pool pool) {
    return free.computeIfAbsent(pool, unused -> new ArrayDeque<>());
  }
}
