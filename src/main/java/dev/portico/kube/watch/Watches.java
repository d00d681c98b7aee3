package dev.portico.kube.watch;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.DaemonThreads;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A process's caches. Add them all, start, and act on none before {@link #awaitSynced} returns. */
public final class Watches implements AutoCloseable {
  /** How old a process's first view of the cluster may be. No later one is older than the last. */
  public enum FirstList {
    /** For a process that decides who holds what. */
    CURRENT,
    /** Whatever the API server's cache has, for a process that runs on every node. */
    CACHED
  }

  private final ApiConnection api;
  private final FirstList firstList;
  private final MeterRegistry metrics;
  private final Map<Class<?>, WatchCache<?>> caches = new ConcurrentHashMap<>();
  private final List<Reflector<?>> reflectors = new CopyOnWriteArrayList<>();
  private final List<LabelSetWatch<?>> labelSetWatches = new ArrayList<>();
  private final List<Thread> threads = new ArrayList<>();

  public Watches(ApiConnection api, MeterRegistry metrics) {
    this(api, metrics, FirstList.CURRENT);
  }

  public Watches(ApiConnection api, MeterRegistry metrics, FirstList firstList) {
    this.firstList = firstList;
    this.api = api;
    this.metrics = metrics;
  }

  public synchronized <T extends HasMetadata> WatchCache<T> add(WatchSpec<T> spec) {
    WatchCache<T> cache = new WatchCache<>(spec);
    if (!threads.isEmpty() || caches.putIfAbsent(spec.type(), cache) != null) {
      throw new IllegalStateException("Add each kind once, before the start: " + spec.resource());
    }
    reflectors.add(new Reflector<>(spec, spec.resource(), cache, api, firstList, metrics));
    return cache;
  }

  /**
   * Other objects of a kind that may have a cache already. This one does not show own writes early.
   *
   * @param purpose tells it apart in metrics
   */
  public synchronized <T extends HasMetadata> WatchCache<T> addSecondary(
      WatchSpec<T> spec, String purpose) {
    WatchCache<T> cache = new WatchCache<>(spec);
    reflectors.add(
        new Reflector<>(spec, spec.resource() + "/" + purpose, cache, api, firstList, metrics));
    return cache;
  }

  /** The whole of a kind that several parts read, and whose CRD may be missing. */
  public synchronized <T extends HasMetadata> WatchCache<T> shared(Class<T> type) {
    return find(type).orElseGet(() -> add(WatchSpec.of(type).ifInstalled()));
  }

  /** It starts when it is given values, and the process does not wait for it. */
  public synchronized <T extends HasMetadata> LabelSetWatch<T> addLabelSet(
      WatchSpec<T> spec, String label) {
    LabelSetWatch<T> watch = new LabelSetWatch<>(spec, label, api, metrics);
    labelSetWatches.add(watch);
    return watch;
  }

  @SuppressWarnings("unchecked") // keyed by type in add
  public <T extends HasMetadata> Optional<WatchCache<T>> find(Class<T> type) {
    return Optional.ofNullable((WatchCache<T>) caches.get(type));
  }

  public synchronized void start() {
    reflectors.forEach(
        reflector ->
            threads.add(DaemonThreads.named("watch-" + reflector.resource()).newThread(reflector)));
    threads.forEach(Thread::start);
  }

  /** Waits for as long as it takes, through outages too. */
  public void awaitSynced() throws InterruptedException {
    for (Reflector<?> reflector : reflectors) {
      reflector.synced().await();
    }
  }

  public boolean isSynced() {
    return reflectors.stream().allMatch(reflector -> reflector.synced().getCount() == 0);
  }

  public boolean isAnyForbidden() {
    return reflectors.stream().anyMatch(Reflector::isForbidden);
  }

  /** Takes the server's answer to a write into its kind's cache, which then owns the object. */
  @SuppressWarnings("unchecked") // an object's class is its type
  public <T extends HasMetadata> T remember(T written) {
    find((Class<T>) written.getClass()).ifPresent(cache -> cache.remember(written));
    return written;
  }

  @Override
  public synchronized void close() {
    threads.forEach(Thread::interrupt);
    labelSetWatches.forEach(LabelSetWatch::close);
  }
}
