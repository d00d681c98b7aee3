package dev.portico.kube.client;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Decides when a request may start. All of a process's requests pass the same one. */
final class RequestThrottle {
  private static final String HELD = "portico.api.held.seconds";

  private final long nanosPerRequest;
  private final long burstNanos;
  private final Counter heldByOutage;
  private final Counter heldByHint;
  private final Counter heldByLimit;

  private final Map<String, Long> notBefore = new HashMap<>();
  private boolean closed;

  /** When the requests admitted so far would have ended at the steady rate. */
  private long nextFreeAt = System.nanoTime();

  /** Allows a burst of two seconds' worth of requests. */
  RequestThrottle(int requestsPerSecond, MeterRegistry metrics) {
    this.nanosPerRequest = TimeUnit.SECONDS.toNanos(1) / requestsPerSecond;
    this.burstNanos = TimeUnit.SECONDS.toNanos(2) - nanosPerRequest;
    // Exported from the start, since rate() misses the step with which a series appears.
    this.heldByOutage = metrics.counter(HELD, "cause", "outage");
    this.heldByHint = metrics.counter(HELD, "cause", "hint");
    this.heldByLimit = metrics.counter(HELD, "cause", "rate_limit");
  }

  /** Waits for every hold. One that begins during the wait counts too. */
  synchronized void acquire(String resource) throws InterruptedException {
    while (true) {
      long now = System.nanoTime();
      long hinted = heldNanos(resource, now);
      long limited = nextFreeAt - burstNanos - now;
      if (closed) {
        waitFor(heldByOutage, TimeUnit.SECONDS.toNanos(1));
      } else if (hinted > 0) {
        waitFor(heldByHint, hinted);
      } else if (limited > 0) {
        waitFor(heldByLimit, limited);
      } else {
        nextFreeAt = (nextFreeAt - now > 0 ? nextFreeAt : now) + nanosPerRequest;
        return;
      }
    }
  }

  synchronized void hold(String resource, Duration duration) {
    long now = System.nanoTime();
    notBefore.put(resource, now + Math.max(duration.toNanos(), heldNanos(resource, now)));
  }

  synchronized Duration heldFor(String resource) {
    return Duration.ofNanos(heldNanos(resource, System.nanoTime()));
  }

  /** Holds everything back. Returns false if that is already so. */
  synchronized boolean close() {
    boolean wasOpen = !closed;
    closed = true;
    return wasOpen;
  }

  synchronized void open() {
    closed = false;
    notifyAll();
  }

  synchronized void awaitOpen() throws InterruptedException {
    while (closed) {
      waitFor(heldByOutage, TimeUnit.SECONDS.toNanos(1));
    }
  }

  private long heldNanos(String resource, long now) {
    return Math.max(0, notBefore.getOrDefault(resource, now) - now);
  }

  private void waitFor(Counter held, long nanos) throws InterruptedException {
    long start = System.nanoTime();
    TimeUnit.NANOSECONDS.timedWait(this, nanos);
    held.increment((System.nanoTime() - start) / 1e9);
  }
}
