package dev.portico.proxy.config;

import java.util.Map;
import java.util.Set;

/**
 * The backends that a process has, assigned or spare.
 *
 * @param checked those whose health checks it has read
 */
public record BackendLayout(Map<BackendPool, Integer> sizes, Set<BackendSlot> checked) {
  public static final BackendLayout EMPTY = new BackendLayout(Map.of(), Set.of());

  int size(BackendPool pool) {
    return sizes.getOrDefault(pool, 0);
  }

  public boolean has(BackendSlot slot) {
    return slot.index() < size(slot.pool());
  }
}
