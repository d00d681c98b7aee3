package dev.portico.dataplane.haproxy.plan;

/** One backend: of a pool, or made for one target. */
public record Slot(Pool pool, int index, Tailoring tailoring) {
  public String name() {
    return (isTailored() ? "t" : pool.prefix) + index;
  }

  boolean isTailored() {
    return !tailoring.equals(Tailoring.NONE);
  }

  /** Hashing goes by a server's id, which a vacant server cannot change when it is occupied. */
  int usualSeats() {
    return tailoring.hashesAddress() ? 0 : pool.seats;
  }
}
