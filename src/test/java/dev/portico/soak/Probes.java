package dev.portico.soak;

import dev.portico.kube.client.Threads;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Requests to the routes that never change, on new connections and on kept ones. */
final class Probes implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(200);

  record Probe(Way way, HttpCall call, String rightAnswer) {}

  private final Timeline timeline;
  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("probe"));
  private final Map<Way, Long> answered = new ConcurrentHashMap<>();
  private final Queue<Miss> misses = new ConcurrentLinkedQueue<>();
  private final Phaser running = new Phaser(1);
  private volatile boolean stopped;

  Probes(List<Probe> probes, Timeline timeline) {
    this.timeline = timeline;
    for (Probe probe : probes) {
      answered.put(probe.way(), 0L);
      start(() -> onNewConnections(probe));
      start(() -> onKeptConnections(probe));
    }
  }

  Traffic soFar() {
    return new Traffic(Map.copyOf(answered), List.copyOf(misses));
  }

  /** Waits for the requests that are under way. */
  @Override
  public void close() {
    stopped = true;
    running.arriveAndAwaitAdvance();
    threads.shutdown();
  }

  /** Each has a thread, so that one that hangs does not hide what the next would have met. */
  private void onNewConnections(Probe probe) {
    while (!stopped) {
      start(() -> send(probe, probe.call()::send));
      pause();
    }
  }

  private void onKeptConnections(Probe probe) {
    AtomicReference<HttpLink> link = new AtomicReference<>();
    Supplier<HttpAnswer> request =
        () -> {
          if (link.get() == null) {
            link.set(probe.call().connect());
          }
          return link.get().send(probe.call());
        };
    while (!stopped) {
      boolean staysOpen = send(probe, request);
      pause();
      if ((!staysOpen || stopped) && link.get() != null) {
        link.getAndSet(null).close();
      }
    }
  }

  /** Returns whether the connection can take another request. */
  private boolean send(Probe probe, Supplier<HttpAnswer> request) {
    Duration start = timeline.now();
    try {
      HttpAnswer answer = request.get();
      String got = Answers.describe(answer);
      if (!got.equals(probe.rightAnswer())) {
        miss(probe, start, Miss.Kind.WRONG_ANSWER, got);
      } else if (timeline.now().minus(start).compareTo(Miss.TOO_LATE) > 0) {
        miss(probe, start, Miss.Kind.NO_ANSWER, "answered too late");
      } else {
        answered.merge(probe.way(), 1L, Long::sum);
      }
      return !answer.closesConnection();
    } catch (UncheckedIOException e) {
      miss(probe, start, Miss.Kind.NO_ANSWER, e.getCause().toString());
    } catch (RuntimeException notHttp) {
      miss(probe, start, Miss.Kind.WRONG_ANSWER, notHttp.toString());
    }
    return false;
  }

  private void miss(Probe probe, Duration start, Miss.Kind kind, String detail) {
    misses.add(new Miss(probe.way(), start, timeline.now(), kind, detail));
  }

  private void start(Runnable task) {
    running.register();
    threads.execute(
        () -> {
          try {
            task.run();
          } finally {
            running.arriveAndDeregister();
          }
        });
  }

  private void pause() {
    timeline.sleepUntil(timeline.now().plus(PERIOD));
  }
}
