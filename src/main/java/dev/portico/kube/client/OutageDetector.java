package dev.portico.kube.client;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.logging.Logger;

/**
 * Tells an outage from one bad request, and holds all requests back while it lasts. The server
 * reports both as a bare 500 or a timeout, so one small read decides; it is also the only traffic
 * until the outage ends.
 */
final class OutageDetector implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(OutageDetector.class);
  private static final Backoff BETWEEN_PROBES =
      new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(15));

  /** A read that must reach storage. */
  interface Probe {
    /** Empty if the server gave any answer that shows it to be up. */
    Optional<ApiFailure> run() throws InterruptedException;
  }

  private final RequestThrottle throttle;
  private final Probe probe;
  private final ExecutorService prober =
      Executors.newSingleThreadExecutor(DaemonThreads.named("api-probe"));
  private final AtomicInteger confirmed = new AtomicInteger();
  private final AtomicInteger ongoing;

  OutageDetector(RequestThrottle throttle, Probe probe, MeterRegistry metrics) {
    this.throttle = throttle;
    this.probe = probe;
    this.ongoing = new AtomicInteger();
    Gauge.builder("portico.api.outage", ongoing::get).register(metrics);
  }

  synchronized void suspect(ApiFailure failure) {
    if (!prober.isShutdown() && throttle.close()) {
      prober.execute(() -> investigate(failure));
    }
  }

  /** Changes whenever an outage starts or ends. */
  int epoch() {
    return confirmed.get();
  }

  @Override
  public synchronized void close() {
    prober.shutdownNow();
    // A probe that was queued but never ran would leave requests held back.
    throttle.open();
  }

  private void investigate(ApiFailure suspicion) {
    long start = System.nanoTime();
    try {
      DaemonThreads.sleep(suspicion.retryAfter().map(Backoff::atLeast).orElse(Duration.ZERO));
      Optional<ApiFailure> failure = probe.run();
      if (failure.isEmpty()) {
        return;
      }
      confirmed.incrementAndGet();
      ongoing.set(1);
      LOG.warnf(
          "The API server is unavailable (%s). Requests wait until it is back.",
          failure.get().message());
      for (int probes = 1; failure.isPresent(); probes++) {
        DaemonThreads.sleep(BETWEEN_PROBES.after(probes));
        failure = probe.run();
      }
      confirmed.incrementAndGet();
      LOG.infof(
          "The API server is available again after %d s.",
          TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      ongoing.set(0);
      throttle.open();
    }
  }
}
