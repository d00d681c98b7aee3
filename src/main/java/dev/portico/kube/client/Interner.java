package dev.portico.kube.client;

import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Lets equal values share one instance, so that a cache holds what thousands of objects repeat only
 * once. It remembers a fixed number of values, and so needs no cleaning up.
 */
public final class Interner<T> {
  private static final int SLOTS = 4096;

  private final AtomicReferenceArray<T> recent = new AtomicReferenceArray<>(SLOTS);

  /** An equal value. Neither may be changed afterwards. */
  public T shared(T value) {
    int hash = value.hashCode();
    int slot = Math.floorMod(hash ^ (hash >>> 16), SLOTS);
    T earlier = recent.get(slot);
    if (value.equals(earlier)) {
      return earlier;
    }
    recent.set(slot, value);
    return value;
  }
}
