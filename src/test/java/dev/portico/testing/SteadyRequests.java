package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** Sends one request after another on each of a few threads, and keeps whatever went wrong. */
public final class SteadyRequests implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(10);

  private final List<Thread> threads = new ArrayList<>();
  private final Queue<String> failures = new ConcurrentLinkedQueue<>();
  private final Map<Thread, Instant> lastSent = new ConcurrentHashMap<>();
  private final AtomicInteger answered = new AtomicInteger();
  private final Predicate<HttpAnswer> isRight;
  private final Duration pause;
  private volatile boolean stopped;

  /** Each call gets two threads: one that keeps its connection, and one that never does. */
  public SteadyRequests(HttpCall... calls) {
    this(answer -> answer.status() == 200, PAUSE, calls);
  }

  /** Counts an answer that is not right as a failure. */
  public SteadyRequests(Predicate<HttpAnswer> isRight, Duration pause, HttpCall... calls) {
    this.isRight = isRight;
    this.pause = pause;
    for (HttpCall call : calls) {
      threads.add(new Thread(() -> repeat(call, 1)));
      threads.add(new Thread(() -> repeat(call, Integer.MAX_VALUE)));
    }
    // A test that fails before it closes this must not keep the JVM alive.
    threads.forEach(thread -> thread.setDaemon(true));
    threads.forEach(Thread::start);
    awaitMore();
  }

  /** Waits until more requests have been answered, so that the present state has had some. */
  public void awaitMore() {
    int enough = answered.get() + 10 * threads.size();
    Cluster.eventually(
        () ->
            assertThat(answered.get())
                .as("answers; failures: %s", failures.peek())
                .isGreaterThan(enough));
  }

  /** Waits until the requests now under way have ended, since one that hangs is no failure yet. */
  public void awaitMoreOnEachConnection() {
    Instant now = Instant.now();
    Cluster.eventually(
        () -> assertThat(lastSent.values()).hasSameSizeAs(threads).allMatch(now::isBefore));
  }

  public void assertNoneLost() {
    awaitMore();
    assertThat(failures).as("failures beside %d answers", answered.get()).isEmpty();
  }

  public List<String> failures() {
    return List.copyOf(failures);
  }

  public int answered() {
    return answered.get();
  }

  @Override
  public void close() throws InterruptedException {
    stopped = true;
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private void repeat(HttpCall call, int requestsPerConnection) {
    while (!stopped) {
      try (HttpLink link = call.connect()) {
        boolean open = true;
        for (int sent = 0; open && sent < requestsPerConnection && !stopped; sent++) {
          lastSent.put(Thread.currentThread(), Instant.now());
          open = !count(link.send(call)).closesConnection();
          LockSupport.parkNanos(pause.toNanos());
        }
      } catch (RuntimeException lostOrGarbled) {
        failures.add(Instant.now() + " " + lostOrGarbled);
        LockSupport.parkNanos(pause.toNanos());
      }
    }
  }

  private HttpAnswer count(HttpAnswer answer) {
    if (isRight.test(answer)) {
      answered.incrementAndGet();
    } else {
      failures.add(
          Instant.now()
              + " status "
              + answer.status()
              + " "
              + answer.body().lines().findFirst().orElse(""));
    }
    return answer;
  }
}
