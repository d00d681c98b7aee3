package dev.portico.kube.watch;

import dev.portico.api.ObjectKey;
import dev.portico.api.Revisions;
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
  private final List<Index<?, T>> indexes = new ArrayList<>();
  private final List<Consumer<Change<T>>> listeners = new CopyOnWriteArrayList<>();

  /** The revisions of own writes that the watch has not caught up with. */
  private final Map<ObjectKey, Long> ahead = new HashMap<>();

  private volatile long revision;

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

  public synchronized <K> Index<K, T> index(Function<T, ? extends Collection<K>> keysOf) {
    Index<K, T> index = new Index<>(keysOf);
    replay(index::update);
    indexes.add(index);
    return index;
  }

  /**
   * Tells the listener of every present object, as added, and then of each change in order. It runs
   * under the cache's lock, so it may read caches and signal threads, but must not block or write.
   *
   * @return ends the subscription
   */
  public synchronized Runnable listen(Consumer<Change<T>> listener) {
    replay(listener);
    return listenFromNow(listener);
  }

  /** Like {@link #listen}, without the present objects. */
  public Runnable listenFromNow(Consumer<Change<T>> listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  /**
   * Takes the answer to a write, so that the next reconcile does not act on the state before it.
   */
  synchronized void remember(T written) {
    ObjectKey key = ObjectKey.of(written);
    long version = Revisions.of(written);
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

  synchronized void advanceTo(long version) {
    revision = version;
  }

  /** A list that starts now will include all earlier writes, or show that a restore undid them. */
  synchronized void listStarts() {
    ahead.clear();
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
        .sorted(Comparator.comparingLong(Revisions::of))
        .forEach(object -> store(ObjectKey.of(object), object));
    revision = version;
  }

  private void replay(Consumer<Change<T>> listener) {
    objects.forEach(
        (key, object) -> listener.accept(new Change<>(key, Optional.empty(), Optional.of(object))));
  }

  private void store(ObjectKey key, @Nullable T object) {
    Change<T> change = new Change<>(key, get(key), Optional.ofNullable(object));
    if (change.before().map(Revisions::of).equals(change.after().map(Revisions::of))) {
      return;
    }
    // Indexes first: whoever sees that an object is gone must not still find it by an index.
    indexes.forEach(index -> guarded(index::update, change));
    objects.compute(key, (unused, before) -> object);
    listeners.forEach(listener -> guarded(listener, change));
  }

  private void guarded(Consumer<Change<T>> listener, Change<T> change) {
    try {
      listener.accept(change);
    } catch (RuntimeException e) {
      LOG.errorf(e, "Could not process a change of %s %s.", spec.resource(), change.key());
    }
  }
}
