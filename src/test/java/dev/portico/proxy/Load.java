package dev.portico.proxy;

import static org.awaitility.Awaitility.await;

import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Sends requests back to back, and counts how each ended. */
final class Load implements AutoCloseable {
  private static final Duration LONGEST = Duration.ofMinutes(1);
  private static final int REQUESTS_PER_CONNECTION = 20;

  private final Set<String> outcomes = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();
  private final Instant end = Instant.now().plus(LONGEST);
  private final Thread thread;
  private volatile boolean stopped;

  Load(HttpCall call) {
    thread = new Thread(() -> run(call), "load");
    thread.start();
  }

  /** Returns once a few more requests have ended. */
  void awaitProgress() {
    int wanted = count.get() + 10;
    await().pollInterval(Duration.ofMillis(2)).until(() -> count.get() >= wanted);
  }

  /** Backends' names, statuses and exceptions. */
  Set<String> outcomes() {
    awaitProgress();
    return Set.copyOf(outcomes);
  }

  @Override
  public void close() {
    stopped = true;
    await().until(() -> !thread.isAlive());
  }

  private void run(HttpCall call) {
    while (!stopped && Instant.now().isBefore(end)) {
      try (HttpLink link = call.connect()) {
        boolean open = true;
        for (int i = 0; open && i < REQUESTS_PER_CONNECTION; i++) {
          HttpAnswer answer = link.send(call);
          outcomes.add(answer.outcome());
          count.incrementAndGet();
          open = !answer.closesConnection();
        }
      } catch (UncheckedIOException e) {
        outcomes.add(e.getCause().toString());
        count.incrementAndGet();
      }
    }
  }
}
