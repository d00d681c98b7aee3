package dev.portico.agent.layer2;

import java.util.concurrent.TimeUnit;

/** Milliseconds that only ever go forward, and mean nothing on another node. */
final class MonotonicClock {
  private MonotonicClock() {}

  static long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
