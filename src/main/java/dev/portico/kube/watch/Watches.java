package dev.portico.kube.watch;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.Threads;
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
  private final ApiConnection api;
  private final MeterRegistry metrics;
  private final Map<Class<?>, WatchCache<?>> caches = new ConcurrentHashMap<>();
  private final List<Follower<?>> followers = new CopyOnWriteArrayList<>();
  private final List<NarrowWatch<?>> narrow = new ArrayList<>();
  private final List<Thread> threads = new ArrayList<>();

  public Watches(ApiConnection api, MeterRegistry metrics) {
    this.api = api;
    this.metrics = metrics;
  }

  public synchronized <T extends HasMetadata> WatchCache<T> add(WatchSpec<T> spec) {
    WatchCache<T> cache = new WatchCache<>(spec);
    if (!threads.isEmpty() || caches.putIfAbsent(spec.type(), cache) != null) {
      throw new IllegalStateException("Add each kind once, before the start: " + spec.resource());
    }
    followers.add(new Follower<>(spec, cache, api, metrics));
    return cache;
  }

  /** The whole of a kind that several parts read, and whose CRD may be missing. */
  public synchronized <T extends HasMetadata> WatchCache<T> shared(Class<T> type) {
    return find(type).orElseGet(() -> add(WatchSpec.of(type).ifInstalled()));
  }

  /** It starts when it is given values, and the process does not wait for it. */
  public synchronized <T extends HasMetadata> NarrowWatch<T> addNarrow(
      WatchSpec<T> spec, String label) {
    NarrowWatch<T> watch = new NarrowWatch<>(spec, label, api, metrics);
    narrow.add(watch);
    return watch;
  }

  @SuppressWarnings("unchecked") // keyed by type in add
  public <T extends HasMetadata> Optional<WatchCache<T>> find(Class<T> type) {
    return Optional.ofNullable((WatchCache<T>) caches.get(type));
  }

  public synchronized void start() {
    followers.forEach(
        follower -> threads.add(Threads.named("watch-" + follower.resource()).newThread(follower)));
    threads.forEach(Thread::start);
  }

  /** Waits for as long as it takes, through outages too. */
  public void awaitSynced() throws InterruptedException {
    for (Follower<?> follower : followers) {
      follower.synced().await();
    }
  }

  public boolean isSynced() {
    return followers.stream().allMatch(follower -> follower.synced().getCount() == 0);
  }

  public boolean isAnyForbidden() {
    return followers.stream().anyMatch(Follower::isForbidden);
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
    narrow.forEach(NarrowWatch::close);
  }
}
