package dev.portico.kube.reconcile;

import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.Collection;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Makes secondary event sources on shared caches. Unlike the SDK's own they map both sides of a
 * change, so an object's former primary is reconciled too. Reconcilers read the cache directly.
 */
public final class CacheEventSource {
  private CacheEventSource() {}

  public static <T extends HasMetadata, P extends HasMetadata> EventSource<T, P> on(
      WatchCache<T> cache, Function<WatchEvent<T>, Stream<ObjectKey>> affected) {
    // Every primary is reconciled once after all sources have started, which covers earlier
    // changes.
    return new CallbackEventSource<>(
        cache.type(),
        trigger ->
            cache.listenFromNow(change -> affected.apply(change).distinct().forEach(trigger)));
  }

  public static Stream<ObjectKey> keys(Collection<? extends HasMetadata> objects) {
    return objects.stream().map(ObjectKey::of);
  }
}
