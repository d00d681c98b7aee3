package dev.portico.soak;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/** The run's clock, and what happened when. */
final class Timeline {
  private final Instant began = Instant.now();
  private final long origin = System.nanoTime();
  private final Queue<String> lines = new ConcurrentLinkedQueue<>();

  static String seconds(Duration time) {
    return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1000.0);
  }

  Duration now() {
    return Duration.ofNanos(System.nanoTime() - origin);
  }

  void sleepUntil(Duration time) {
    while (now().compareTo(time) < 0) {
      LockSupport.parkNanos(time.minus(now()).toNanos());
    }
  }

  /** Adds a line with the time of day, for matching against the pods' logs. */
  String record(String event) {
    Duration now = now();
    String line =
        "%tT.%<tL %8s  %s".formatted(began.plus(now).atZone(ZoneOffset.UTC), seconds(now), event);
    lines.add(line);
    return line;
  }

  /** Records the event and prints it. */
  void print(String event) {
    System.out.println(record(event));
  }

  @Override
  public String toString() {
    return String.join("\n", lines);
  }
}
