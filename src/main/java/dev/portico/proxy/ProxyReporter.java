package dev.portico.proxy;

import dev.portico.api.HaproxyReport;
import dev.portico.kube.client.ApiException;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.PatchOptions;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/**
 * Publishes the newest report on a thread of its own, so that a slow API server delays no route.
 */
final class ProxyReporter implements AutoCloseable {
  static final Duration REPEAT = Duration.ofSeconds(10);

  private static final Logger LOG = Logger.getLogger(ProxyReporter.class);
  private static final Duration SPACING = Duration.ofMillis(100);

  private final Consumer<HaproxyReport> publish;
  private final BooleanSupplier awaited;
  private final Duration repeat;
  private final Semaphore changed = new Semaphore(0);
  private final Thread thread = DaemonThreads.named("haproxy-reporter").newThread(this::run);
  private volatile Optional<HaproxyReport> newest = Optional.empty();
  private Optional<HaproxyReport> published = Optional.empty();
  private boolean failing;

  /** While a report is awaited or names a fault it is repeated, in case the ConfigMap was lost. */
  ProxyReporter(Consumer<HaproxyReport> publish, BooleanSupplier awaited, Duration repeat) {
    this.publish = publish;
    this.awaited = awaited;
    this.repeat = repeat;
  }

  /** Each pod is the manager of its own key, so none overwrites another's. */
  static Consumer<HaproxyReport> toConfigMap(KubernetesClient client, ProxyProcess.Identity pod) {
    PatchContext apply = PatchOptions.forcedApply(pod.podName());
    return report -> {
      ConfigMap entry =
          new ConfigMapBuilder()
              .withNewMetadata()
              .withNamespace(pod.namespace())
              .withName(HaproxyReport.CONFIG_MAP)
              .endMetadata()
              .addToData(pod.podName(), client.getKubernetesSerialization().asJson(report))
              .build();
      client.resource(entry).patch(apply);
    };
  }

  void start() {
    thread.start();
  }

  /** Never blocks. */
  void offer(HaproxyReport report) {
    if (!newest.equals(Optional.of(report))) {
      newest = Optional.of(report);
      changed.release();
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    try {
      while (true) {
        boolean timedOut = !changed.tryAcquire(repeat.toMillis(), TimeUnit.MILLISECONDS);
        changed.drainPermits();
        Optional<HaproxyReport> report = newest;
        if (report.isPresent()
            && (!report.equals(published) || (timedOut && needsRepeating(report.get())))) {
          send(report.get());
          DaemonThreads.sleep(failing ? repeat : SPACING);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean needsRepeating(HaproxyReport report) {
    return awaited.getAsBoolean()
        || report.error() != null
        || !report.pendingKeyPairs().isEmpty()
        || !report.externalNameFaults().isEmpty()
        || !report.refusedKeyPairs().isEmpty();
  }

  private void send(HaproxyReport report) {
    try {
      publish.accept(report);
      published = Optional.of(report);
      failing = false;
    } catch (KubernetesClientException | ApiException e) {
      if (!failing && !thread.isInterrupted()) {
        LOG.errorf(
            "Cannot write to ConfigMap %s, so new Ingresses get no address: %s",
            HaproxyReport.CONFIG_MAP, e.getMessage());
      }
      failing = true;
      published = Optional.empty();
      changed.release();
    }
  }
}
