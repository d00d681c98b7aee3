package dev.portico.proxy;

import static org.awaitility.Awaitility.await;

import dev.portico.api.HaproxyReport;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyReporterTest {
  private static final Duration SOON = Duration.ofMillis(10);

  private final List<HaproxyReport> published = new CopyOnWriteArrayList<>();

  @Test
  void aStuckApiServerBlocksNobodyAndThenGetsOnlyTheNewest() {
    Semaphore server = new Semaphore(0);
    Consumer<HaproxyReport> slow =
        report -> {
          published.add(report);
          server.acquireUninterruptibly();
        };
    try (ProxyReporter reporter = new ProxyReporter(slow, () -> false, SOON)) {
      reporter.start();
      reporter.offer(at(1));
      await().until(server::hasQueuedThreads);
      LongStream.rangeClosed(2, 100).forEach(revision -> reporter.offer(at(revision)));

      server.release(100);

      await().during(Duration.ofMillis(300)).until(() -> published.equals(List.of(at(1), at(100))));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void repeatsAReportThatIsAwaitedOrNamesAFault(boolean awaited) {
    try (ProxyReporter reporter = new ProxyReporter(published::add, () -> awaited, SOON)) {
      reporter.start();
      reporter.offer(awaited ? at(1) : new HaproxyReport(1, List.of("shop/pair"), null, null));

      await().until(() -> published.size() >= 3);
    }
  }

  @Test
  void triesAgainAfterARefusal() {
    AtomicBoolean refuse = new AtomicBoolean(true);
    Consumer<HaproxyReport> flaky =
        report -> {
          if (refuse.getAndSet(false)) {
            throw new KubernetesClientException("forbidden");
          }
          published.add(report);
        };
    try (ProxyReporter reporter = new ProxyReporter(flaky, () -> false, SOON)) {
      reporter.start();
      reporter.offer(at(1));

      await().until(() -> published.equals(List.of(at(1))));
    }
  }

  private static HaproxyReport at(long revision) {
    return new HaproxyReport(revision, null, null, null);
  }
}
