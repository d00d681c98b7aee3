package dev.portico.kube.reconcile;

import dev.portico.api.Finalizers;
import dev.portico.kube.watch.WatchCache;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.processing.dependent.AbstractDependentResource;
import io.javaoperatorsdk.operator.processing.dependent.Creator;
import io.javaoperatorsdk.operator.processing.dependent.Matcher.Result;
import io.javaoperatorsdk.operator.processing.dependent.Updater;
import io.javaoperatorsdk.operator.processing.dependent.kubernetes.SSABasedGenericKubernetesResourceMatcher;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An SDK dependent resource that reads a shared cache, where the SDK's own Kubernetes dependents
 * would each start a watch. Its reconciler registers the {@link CacheEventSource}.
 */
@Ignore
public abstract class CachedDependent<R extends HasMetadata, P extends HasMetadata>
    extends AbstractDependentResource<R, P> implements Creator<R, P>, Updater<R, P> {
  protected final WatchCache<R> cache;
  protected final ApiWriter writer;

  /** It is named after its kind. Two of one kind in a workflow need {@link #setName}. */
  protected CachedDependent(WatchCache<R> cache, ApiWriter writer) {
    super(cache.type().getSimpleName());
    this.cache = cache;
    this.writer = writer;
  }

  /** By default, compares the fields that Portico manages; the cache must keep managed fields. */
  protected boolean matches(R actual, R desired, Context<P> context) {
    return SSABasedGenericKubernetesResourceMatcher.<R>getInstance()
        .matches(actual, desired, context);
  }

  @Override
  public final Result<R> match(R actual, P primary, Context<P> context) {
    return match(actual, getOrComputeDesired(context), primary, context);
  }

  /** An object that is being deleted without Portico's finalizer is recreated once it is gone. */
  public final Result<R> match(R actual, R desired, P primary, Context<P> context) {
    return Result.computed(
        Finalizers.isDeletedWithoutOurFinalizer(actual) || matches(actual, desired, context),
        desired);
  }

  @Override
  public R create(R desired, P primary, Context<P> context) {
    return writer.apply(desired);
  }

  @Override
  public R update(R actual, R desired, P primary, Context<P> context) {
    return writer.apply(desired);
  }

  @Override
  public final Class<R> resourceType() {
    return cache.type();
  }

  @Override
  public final Optional<R> getSecondaryResource(P primary, Context<P> context) {
    return cache.get(ObjectKey.of(getOrComputeDesired(context)));
  }

  @Override
  protected final Optional<R> selectTargetSecondaryResource(
      Set<R> candidates, P primary, Context<P> context) {
    return getSecondaryResource(primary, context);
  }

  @Override
  protected final void handleDelete(P primary, @Nullable R actual, Context<P> context) {
    if (actual != null) {
      writer.releaseAndDelete(actual);
    }
  }

  @Override
  protected final void onCreated(P primary, R created, Context<P> context) {
    // The writer has already put it into the cache.
  }

  @Override
  protected final void onUpdated(P primary, R updated, R actual, Context<P> context) {
    // As for onCreated.
  }
}
