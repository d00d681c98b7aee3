package dev.portico.dataplane.haproxy.plan;

import java.util.Map;
import java.util.Set;

/**
 * The backends that a process has, lent or spare.
 *
 * @param enlarged the seats of the backends that have more than their pool's usual number
 * @param tailored the backends that were made for one target each
 */
public record Layout(Map<Pool, Integer> sizes, Map<Slot, Integer> enlarged, Set<Slot> tailored) {
  public static final Layout EMPTY = new Layout(Map.of(), Map.of(), Set.of());

  int size(Pool pool) {
    return sizes.getOrDefault(pool, 0);
  }

  /** The number of servers that stay in the backend, vacant or not. */
  int seats(Slot slot) {
    return enlarged.getOrDefault(slot, slot.usualSeats());
  }
}
