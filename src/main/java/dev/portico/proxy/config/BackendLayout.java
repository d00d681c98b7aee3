package dev.portico.proxy.config;

import java.util.Map;
import java.util.Set;

/**
 * The backends that a process has, assigned or spare.
 *
 * @param dedicated the backends that were made for one target each
 */
public record BackendLayout(Map<BackendPool, Integer> sizes, Set<BackendSlot> dedicated) {
  public static final BackendLayout EMPTY = new BackendLayout(Map.of(), Set.of());

  int size(BackendPool pool) {
    return sizes.getOrDefault(pool, 0);
  }

  public boolean has(BackendSlot slot) {
    return slot.isDedicated() ? dedicated.contains(slot) : slot.index() < size(slot.pool());
  }
}
