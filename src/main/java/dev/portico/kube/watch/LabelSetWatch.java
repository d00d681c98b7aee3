package dev.portico.kube.watch;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.DaemonThreads;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/**
 * Caches only the objects whose label has one of some values, which can change, and makes no
 * request while there are none. It is for a kind of which a cluster has many and a job needs few.
 */
public final class LabelSetWatch<T extends HasMetadata> implements AutoCloseable {
  /** Values tend to change in bursts, and each change costs a list. */
  private static final Duration DEBOUNCE = Duration.ofMillis(50);

  /** Whether the cache holds the objects for one value. */
  public enum Coverage {
    LISTED,
    PENDING,
    FORBIDDEN
  }

  private final WatchSpec<T> spec;
  private final String label;
  private final ApiConnection api;
  private final MeterRegistry metrics;
  private final WatchCache<T> cache;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  /** One thread, so that one reflector has ended before the next touches the cache. */
  private final ExecutorService thread;

  private Set<String> wanted = Set.of();
  private Set<String> listed = Set.of();
  private boolean forbidden;
  private Future<?> running = CompletableFuture.completedFuture(null);

  LabelSetWatch(WatchSpec<T> spec, String label, ApiConnection api, MeterRegistry metrics) {
    this.spec = spec;
    this.label = label;
    this.api = api;
    this.metrics = metrics;
    cache = new WatchCache<>(spec);
    thread = Executors.newSingleThreadExecutor(DaemonThreads.named("watch-" + spec.resource()));
  }

  public WatchCache<T> cache() {
    return cache;
  }

  /** Does not block. The values must be valid label values. */
  public synchronized void want(Set<String> values) {
    if (values.equals(wanted) || thread.isShutdown()) {
      return;
    }
    Set<String> next = Set.copyOf(values);
    wanted = next;
    listed = listed.stream().filter(next::contains).collect(Collectors.toSet());
    running.cancel(true);
    running = thread.submit(() -> runReflector(next));
  }

  public synchronized Coverage coverage(String value) {
    if (listed.contains(value)) {
      return Coverage.LISTED;
    }
    return forbidden ? Coverage.FORBIDDEN : Coverage.PENDING;
  }

  /**
   * Tells the listener whenever the coverage may have changed.
   *
   * @return ends the subscription
   */
  public Runnable onCoverage(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  @Override
  public synchronized void close() {
    thread.shutdownNow();
  }

  private void runReflector(Set<String> values) {
    try {
      DaemonThreads.sleep(DEBOUNCE);
    } catch (InterruptedException superseded) {
      Thread.currentThread().interrupt();
      return;
    }
    if (values.isEmpty()) {
      cache.replace(Map.of(), 0);
      return;
    }
    String selector = label + " in (" + String.join(",", new TreeSet<>(values)) + ")";
    Reflector<T> reflector =
        new Reflector<>(
            spec.labelled(selector),
            spec.resource(),
            cache,
            api,
            Watches.FirstList.CURRENT,
            metrics);
    try {
      reflector.run(() -> progressed(values, reflector));
    } finally {
      reflector.meters().forEach(metrics::remove);
    }
  }

  private void progressed(Set<String> values, Reflector<T> reflector) {
    synchronized (this) {
      if (!values.equals(wanted)) {
        return;
      }
      forbidden = reflector.isForbidden();
      if (reflector.synced().getCount() == 0) {
        listed = values;
      }
    }
    listeners.forEach(Runnable::run);
  }
}
