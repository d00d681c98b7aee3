package dev.portico.kube.client;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Doubling waits with a cap. Jitter keeps many processes from returning at the same moment. */
public record Backoff(Duration first, Duration cap) {

  /** The wait after this many failures in a row, counted from one. */
  public Duration after(int failures) {
    long full =
        Math.min(cap.toMillis(), first.toMillis() << Math.min(Math.max(failures - 1, 0), 30));
    return Duration.ofMillis(ThreadLocalRandom.current().nextLong(full / 2, full + 1));
  }

  /** Up to a quarter longer than the server's hint, and never shorter. */
  static Duration atLeast(Duration hint) {
    return hint.plusMillis(ThreadLocalRandom.current().nextLong(hint.toMillis() / 4 + 1));
  }
}
