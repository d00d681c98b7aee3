package dev.portico.soak;

import dev.portico.kube.client.DaemonThreads;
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
final class SoakProbes implements AutoCloseable {
  private static final Duration PERIOD = Duration.ofMillis(200);

  record Probe(EntryPoint entryPoint, HttpCall call, String expectedAnswer) {}

  private final Timeline timeline;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(DaemonThreads.named("probe"));
  private final Map<EntryPoint, Long> answered = new ConcurrentHashMap<>();
  private final Queue<FailedProbe> failures = new ConcurrentLinkedQueue<>();
  private final Phaser running = new Phaser(1);
  private volatile boolean stopped;

  SoakProbes(List<Probe> probes, Timeline timeline) {
    this.timeline = timeline;
    for (Probe probe : probes) {
      answered.put(probe.entryPoint(), 0L);
      start(() -> onNewConnections(probe));
      start(() -> onKeptConnections(probe));
    }
  }

  SoakTraffic results() {
    return new SoakTraffic(Map.copyOf(answered), List.copyOf(failures));
  }

  /** Waits for the requests that are under way. */
  @Override
  public void close() {
    stopped = true;
    running.arriveAndAwaitAdvance();
    threads.shutdown();
  }

  /** Each request has its own thread, so that one that hangs does not delay the next. */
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
      String got = ExpectedAnswers.describe(answer);
      if (!got.equals(probe.expectedAnswer())) {
        recordFailure(probe, start, FailedProbe.Kind.WRONG_ANSWER, got);
      } else if (timeline.now().minus(start).compareTo(FailedProbe.TIMEOUT) > 0) {
        recordFailure(probe, start, FailedProbe.Kind.NO_ANSWER, "answered too late");
      } else {
        answered.merge(probe.entryPoint(), 1L, Long::sum);
      }
      return !answer.closesConnection();
    } catch (UncheckedIOException e) {
      recordFailure(probe, start, FailedProbe.Kind.NO_ANSWER, e.getCause().toString());
    } catch (RuntimeException notHttp) {
      recordFailure(probe, start, FailedProbe.Kind.WRONG_ANSWER, notHttp.toString());
    }
    return false;
  }

  private void recordFailure(Probe probe, Duration start, FailedProbe.Kind kind, String detail) {
    failures.add(new FailedProbe(probe.entryPoint(), start, timeline.now(), kind, detail));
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
