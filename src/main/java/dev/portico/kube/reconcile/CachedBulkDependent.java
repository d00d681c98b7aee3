package dev.portico.kube.reconcile;

import dev.portico.api.ObjectKey;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.processing.dependent.BulkDependentResource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Creates and updates any number of objects. It deletes none: others may still need them. */
@Ignore
public abstract class CachedBulkDependent<R extends HasMetadata, P extends HasMetadata>
    extends CachedDependent<R, P> implements BulkDependentResource<R, P, ObjectKey> {

  protected CachedBulkDependent(WatchCache<R> cache, ApiWriter writer) {
    super(cache, writer);
  }

  protected abstract List<R> desiredObjects(P primary, Context<P> context);

  @Override
  public final Map<ObjectKey, R> desiredResources(P primary, Context<P> context) {
    Map<ObjectKey, R> desired = new TreeMap<>();
    desiredObjects(primary, context).forEach(object -> desired.put(ObjectKey.of(object), object));
    return desired;
  }

  @Override
  public final Map<ObjectKey, R> getSecondaryResources(P primary, Context<P> context) {
    Map<ObjectKey, R> actual = new HashMap<>();
    desiredResources(primary, context)
        .keySet()
        .forEach(key -> cache.get(key).ifPresent(object -> actual.put(key, object)));
    return actual;
  }

  @Override
  public final void deleteTargetResource(P primary, R actual, ObjectKey key, Context<P> context) {
    writer.delete(actual);
  }
}
