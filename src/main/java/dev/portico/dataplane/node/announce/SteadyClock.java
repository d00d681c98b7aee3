package dev.portico.dataplane.node.announce;

import java.util.concurrent.TimeUnit;

/** Milliseconds that only ever go forward, and mean nothing on another node. */
final class SteadyClock {
  private SteadyClock() {}

  static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
