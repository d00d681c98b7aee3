package dev.portico.kube.reconcile;

import dev.portico.api.ObjectKey;
import dev.portico.kube.watch.Change;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A secondary event source on a shared cache. Unlike the SDK's own it maps both sides of a change,
 * so that an object's former primary is woken too. Reconcilers read the cache directly.
 */
public final class Trigger<T extends HasMetadata, P extends HasMetadata>
    extends AbstractEventSource<T, P> {
  private final WatchCache<T> cache;
  private final Function<Change<T>, Stream<ObjectKey>> affected;
  private @Nullable Runnable unsubscribe;

  private Trigger(WatchCache<T> cache, Function<Change<T>, Stream<ObjectKey>> affected) {
    super(cache.type());
    this.cache = cache;
    this.affected = affected;
  }

  public static <T extends HasMetadata, P extends HasMetadata> EventSource<T, P> on(
      WatchCache<T> cache, Function<Change<T>, Stream<ObjectKey>> affected) {
    return new Trigger<>(cache, affected);
  }

  public static Stream<ObjectKey> keys(Collection<? extends HasMetadata> objects) {
    return objects.stream().map(ObjectKey::of);
  }

  @Override
  public synchronized void start() {
    // Every primary is reconciled once after all sources have started, which covers the past.
    unsubscribe =
        cache.listenFromNow(change -> affected.apply(change).distinct().forEach(this::wake));
    super.start();
  }

  @Override
  public synchronized void stop() {
    Optional.ofNullable(unsubscribe).ifPresent(Runnable::run);
    super.stop();
  }

  @Override
  public Set<T> getSecondaryResources(P primary) {
    throw new UnsupportedOperationException("Read the cache instead");
  }

  private void wake(ObjectKey key) {
    getEventHandler()
        .handleEvent(
            new Event(
                new ResourceID(key.name(), key.namespace().isEmpty() ? null : key.namespace())));
  }
}
