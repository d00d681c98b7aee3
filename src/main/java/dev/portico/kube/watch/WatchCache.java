package dev.portico.kube.watch;

import dev.portico.api.ResourceVersions;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The objects of one kind. Reads take no lock and see the process's own writes. The objects are
 * shared and pruned: never change one, and never send one back whole.
 */
public final class WatchCache<T extends HasMetadata> {
  private static final Logger LOG = Logger.getLogger(WatchCache.class);

  private final WatchSpec<T> spec;
  private final Map<ObjectKey, T> objects = new ConcurrentHashMap<>();
  private final List<Consumer<WatchEvent<T>>> indexes = new ArrayList<>();
  private final List<Consumer<WatchEvent<T>>> listeners = new CopyOnWriteArrayList<>();

  /** The revisions of own writes that the watch has not caught up with. */
  private final Map<ObjectKey, Long> ahead = new HashMap<>();

  private final List<LongConsumer> listListeners = new CopyOnWriteArrayList<>();
  private volatile long revision;
  private volatile boolean watching;

  WatchCache(WatchSpec<T> spec) {
    this.spec = spec;
  }

  public Class<T> type() {
    return spec.type();
  }

  public Optional<T> get(ObjectKey key) {
    return Optional.ofNullable(objects.get(key));
  }

  /** For cluster-scoped kinds. */
  public Optional<T> get(String name) {
    return get(ObjectKey.clusterScoped(name));
  }

  public List<T> list() {
    return List.copyOf(objects.values());
  }

  /** Listeners have seen every change up to this resource version. */
  public long revision() {
    return revision;
  }

  /** False between two watches. The cache may then hold what a restore of etcd has undone. */
  public boolean isWatching() {
    return watching;
  }

  /**
   * Tells the listener each list's revision, after the changes that the list brought. It is lower
   * than earlier ones if etcd was restored. The listener must not block.
   */
  public void onListed(LongConsumer listener) {
    listListeners.add(listener);
  }

  public synchronized <K> CacheIndex<K, T> index(Function<T, ? extends Collection<K>> keysOf) {
    CacheIndex<K, T> index = new CacheIndex<>(keysOf);
    keepCurrent(index::update);
    return index;
  }

  /** For an index of another kind. It learns of each change before any reader or listener does. */
  public synchronized void keepCurrent(Consumer<WatchEvent<T>> index) {
    replay(index);
    indexes.add(index);
  }

  /**
   * Tells the listener of every present object, as added, and then of each change in order. It runs
   * under the cache's lock, so it may read caches and signal threads, but must not block or write.
   *
   * @return ends the subscription
   */
  public synchronized Runnable listen(Consumer<WatchEvent<T>> listener) {
    replay(listener);
    return listenFromNow(listener);
  }

  /** Like {@link #listen}, without the present objects. */
  public Runnable listenFromNow(Consumer<WatchEvent<T>> listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  /**
   * Takes the answer to a write, so that the next reconcile does not act on the state before it.
   */
  synchronized void remember(T written) {
    ObjectKey key = ObjectKey.of(written);
    long version = ResourceVersions.of(written);
    if (version > revision && version > ahead.getOrDefault(key, 0L)) {
      spec.prune().accept(written);
      ahead.put(key, version);
      store(key, written);
    }
  }

  /** Takes a watch event. No object means a deletion. */
  synchronized void observe(ObjectKey key, @Nullable T object, long version) {
    if (version >= ahead.getOrDefault(key, 0L)) {
      ahead.remove(key);
      store(key, object);
    }
    revision = version;
  }

  void setWatching(boolean open) {
    watching = open;
  }

  synchronized void advanceTo(long version) {
    revision = version;
  }

  /**
   * Returns the revision that a list must have reached. It then includes all earlier writes, or
   * shows that a restore undid them.
   */
  synchronized long listStarts() {
    long newest = ahead.values().stream().reduce(revision, Math::max);
    ahead.clear();
    return newest;
  }

  synchronized void replace(Map<ObjectKey, T> listed, long version) {
    ahead.values().removeIf(written -> written <= version);
    for (ObjectKey key : List.copyOf(objects.keySet())) {
      if (!listed.containsKey(key) && !ahead.containsKey(key)) {
        store(key, null);
      }
    }
    listed.values().stream()
        .filter(object -> !ahead.containsKey(ObjectKey.of(object)))
        .sorted(Comparator.comparingLong(ResourceVersions::of))
        .forEach(object -> store(ObjectKey.of(object), object));
    revision = version;
    listListeners.forEach(listener -> listener.accept(version));
  }

  private void replay(Consumer<WatchEvent<T>> listener) {
    objects.forEach(
        (key, object) ->
            listener.accept(new WatchEvent<>(key, Optional.empty(), Optional.of(object))));
  }

  private void store(ObjectKey key, @Nullable T object) {
    WatchEvent<T> change = new WatchEvent<>(key, get(key), Optional.ofNullable(object));
    if (change
        .before()
        .map(ResourceVersions::of)
        .equals(change.after().map(ResourceVersions::of))) {
      return;
    }
    // Indexes first: whoever sees that an object is gone must not still find it by an index.
    indexes.forEach(index -> guarded(index, change));
    objects.compute(key, (unused, before) -> object);
    listeners.forEach(listener -> guarded(listener, change));
  }

  private void guarded(Consumer<WatchEvent<T>> listener, WatchEvent<T> change) {
    try {
      listener.accept(change);
    } catch (RuntimeException e) {
      LOG.errorf(e, "Could not process a change of %s %s.", spec.resource(), change.key());
    }
  }
}
