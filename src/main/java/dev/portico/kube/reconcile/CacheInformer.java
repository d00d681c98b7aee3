package dev.portico.kube.reconcile;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.ExceptionHandler;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Indexer;
import io.fabric8.kubernetes.client.informers.cache.ItemStore;
import io.fabric8.kubernetes.client.informers.cache.Store;
import io.fabric8.kubernetes.client.informers.impl.cache.CacheImpl;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A synced {@link WatchCache} in the shape of an informer. It makes no request of its own. */
final class CacheInformer<T extends HasMetadata> implements SharedIndexInformer<T> {
  private final WatchCache<T> cache;
  private final CacheImpl<T> store = new CacheImpl<>();
  private final List<ResourceEventHandler<? super T>> handlers = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  /**
   * The SDK's handlers take a lock that the thread which starts an informer already holds. A change
   * that is being relayed as the informer stops is dropped.
   */
  private final ExecutorService dispatcher =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          DaemonThreads.named("sdk-events"),
          new ThreadPoolExecutor.DiscardPolicy());

  private volatile @Nullable Runnable unsubscribe;

  CacheInformer(WatchCache<T> cache) {
    this.cache = cache;
    store.removeIndexer(CacheImpl.NAMESPACE_INDEX);
  }

  @Override
  public CompletionStage<Void> start() {
    unsubscribe = cache.listen(this::relay);
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public SharedIndexInformer<T> run() {
    start();
    return this;
  }

  @Override
  public void stop() {
    Optional.ofNullable(unsubscribe).ifPresent(Runnable::run);
    dispatcher.shutdownNow();
    stopped.complete(null);
  }

  private void relay(WatchEvent<T> change) {
    change.after().ifPresentOrElse(store::put, () -> change.before().ifPresent(store::remove));
    dispatcher.execute(() -> handlers.forEach(handler -> dispatch(handler, change)));
  }

  private void dispatch(ResourceEventHandler<? super T> handler, WatchEvent<T> change) {
    if (change.after().isEmpty()) {
      handler.onDelete(change.before().orElseThrow(), false);
    } else if (change.before().isEmpty()) {
      handler.onAdd(change.after().get());
    } else {
      handler.onUpdate(change.before().get(), change.after().get());
    }
  }

  @Override
  public SharedIndexInformer<T> addEventHandler(ResourceEventHandler<? super T> handler) {
    handlers.add(handler);
    return this;
  }

  @Override
  public SharedIndexInformer<T> removeEventHandler(ResourceEventHandler<? super T> handler) {
    handlers.remove(handler);
    return this;
  }

  @Override
  public SharedIndexInformer<T> addIndexers(Map<String, Function<T, List<String>>> indexers) {
    store.addIndexers(indexers);
    return this;
  }

  @Override
  public SharedIndexInformer<T> removeIndexer(String name) {
    store.removeIndexer(name);
    return this;
  }

  @Override
  public Indexer<T> getIndexer() {
    return store;
  }

  @Override
  public Store<T> getStore() {
    return store;
  }

  @Override
  public Class<T> getApiTypeClass() {
    return cache.type();
  }

  @Override
  public String lastSyncResourceVersion() {
    return Long.toString(cache.revision());
  }

  @Override
  public boolean isRunning() {
    return unsubscribe != null && !stopped.isDone();
  }

  @Override
  public boolean isWatching() {
    return isRunning();
  }

  @Override
  public CompletionStage<Void> stopped() {
    return stopped;
  }

  @Override
  public SharedIndexInformer<T> addEventHandlerWithResyncPeriod(
      ResourceEventHandler<? super T> handler, long period) {
    throw notForSharedCaches();
  }

  @Override
  public SharedIndexInformer<T> initialState(Stream<T> items) {
    throw notForSharedCaches();
  }

  @Override
  public SharedIndexInformer<T> itemStore(ItemStore<T> store) {
    throw notForSharedCaches();
  }

  @Override
  public SharedIndexInformer<T> exceptionHandler(ExceptionHandler handler) {
    throw notForSharedCaches();
  }

  private static UnsupportedOperationException notForSharedCaches() {
    return new UnsupportedOperationException("A shared cache is set up through its WatchSpec");
  }
}
