package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.LoadBalancer;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedBulkDependent;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;

/** A bulk dependent that goes on after a refused write. See {@link RefusedWrites}. */
@Ignore
abstract class IndependentBulkDependent<R extends HasMetadata>
    extends CachedBulkDependent<R, LoadBalancer> {
  IndependentBulkDependent(WatchCache<R> cache, ApiWriter writer) {
    super(cache, writer);
  }

  @Override
  public final R create(R desired, LoadBalancer primary, Context<LoadBalancer> context) {
    RefusedWrites.attempt(context, () -> writer.apply(desired));
    // The SDK insists on an object. Portico reads the outcome from the cache.
    return desired;
  }

  @Override
  public final R update(R actual, R desired, LoadBalancer primary, Context<LoadBalancer> context) {
    return create(desired, primary, context);
  }
}
