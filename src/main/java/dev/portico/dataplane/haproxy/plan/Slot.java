package dev.portico.dataplane.haproxy.plan;

/** One backend of a pool. */
public record Slot(Pool pool, int index) {
  public String name() {
    return pool.prefix + index;
  }
}
