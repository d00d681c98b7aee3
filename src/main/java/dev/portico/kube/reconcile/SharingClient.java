package dev.portico.kube.reconcile;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.KubernetesResourceList;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.dsl.internal.HasMetadataOperationsImpl;
import io.fabric8.kubernetes.client.dsl.internal.OperationContext;
import io.fabric8.kubernetes.client.impl.BaseClient;
import io.fabric8.kubernetes.client.impl.KubernetesClientImpl;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The client that the SDK is given. The SDK starts an informer of its own for every controller, and
 * has no setting against that; asked for one, this client hands out a view of the shared cache.
 */
public final class SharingClient extends KubernetesClientImpl {
  private final Watches watches;

  public SharingClient(ApiConnection api, Watches watches) {
    super(api.client().adapt(BaseClient.class));
    this.watches = watches;
  }

  @Override
  @SuppressWarnings("unchecked") // the SDK asks for plain Resource<T>
  public <T extends HasMetadata, L extends KubernetesResourceList<T>, R extends Resource<T>>
      MixedOperation<T, L, R> resources(
          Class<T> type, @Nullable Class<L> listType, @Nullable Class<R> resourceType) {
    Optional<WatchCache<T>> cache = watches.find(type);
    if (cache.isEmpty() || resourceType != null) {
      return super.resources(type, listType, resourceType);
    }
    return (MixedOperation<T, L, R>)
        new Operations<T, L>(HasMetadataOperationsImpl.defaultContext(this), cache.get(), listType);
  }

  private static final class Operations<T extends HasMetadata, L extends KubernetesResourceList<T>>
      extends HasMetadataOperationsImpl<T, L> {
    private final WatchCache<T> cache;

    Operations(OperationContext context, WatchCache<T> cache, @Nullable Class<L> listType) {
      super(
          context,
          ResourceDefinitionContext.fromResourceType(cache.type()),
          cache.type(),
          listType);
      this.cache = cache;
    }

    @Override
    public Operations<T, L> newInstance(OperationContext narrowed) {
      return new Operations<>(narrowed, cache, listType);
    }

    @Override
    public SharedIndexInformer<T> runnableInformer(long resync) {
      if (context.getNamespace() != null
          || context.getLabelQueryParam() != null
          || context.getFieldQueryParam() != null) {
        throw new IllegalStateException("Narrow the kind's WatchSpec, not the SDK's informer");
      }
      return new CacheInformer<>(cache);
    }
  }
}
