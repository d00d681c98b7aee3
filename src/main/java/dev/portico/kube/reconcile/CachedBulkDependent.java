package dev.portico.kube.reconcile;

import dev.portico.kube.watch.WatchCache;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.processing.dependent.BulkDependentResource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A bulk dependent resource that reads a shared cache. By default it sees only the objects that are
 * desired, so it deletes none: other primaries may still need them.
 */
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
  public Map<ObjectKey, R> getSecondaryResources(P primary, Context<P> context) {
    Map<ObjectKey, R> actual = new HashMap<>();
    desiredResources(primary, context)
        .keySet()
        .forEach(key -> cache.get(key).ifPresent(object -> actual.put(key, object)));
    return actual;
  }

  @Override
  public void deleteTargetResource(P primary, R actual, ObjectKey key, Context<P> context) {
    writer.delete(actual);
  }
}
