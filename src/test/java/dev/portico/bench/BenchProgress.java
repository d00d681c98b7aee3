package dev.portico.bench;

import java.time.Duration;
import java.util.Locale;

/** Tells standard error what a benchmark is doing. */
final class BenchProgress {
  private static final long BEGAN = System.nanoTime();

  private BenchProgress() {}

  static void say(String format, Object... values) {
    System.err.printf(
        "%4d s  %s%n",
        Duration.ofNanos(System.nanoTime() - BEGAN).toSeconds(),
        String.format(Locale.ROOT, format, values));
  }
}
