package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.LoadBalancer;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWrite;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Deleter;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * One owner's Config Connector objects of one kind. The desired state is the next safe one, not the
 * final one: {@link CloudWriteOrder} decides for each object whether it may change yet.
 */
@Ignore
class CloudDependent<R extends HasMetadata> extends IndependentBulkDependent<R>
    implements Deleter<LoadBalancer> {
  /** An owner's objects as the planner saw them, and the writes that it chose. */
  record Changes(CloudScope scope, Map<String, ObservedObject> found, List<CloudWrite> writes) {}

  private final BiFunction<LoadBalancer, Context<LoadBalancer>, Changes> planner;

  CloudDependent(
      WatchCache<R> cache,
      ApiWriter writer,
      BiFunction<LoadBalancer, Context<LoadBalancer>, Changes> planner) {
    super(cache, writer);
    this.planner = planner;
  }

  @Override
  public ReconcileResult<R> reconcile(LoadBalancer primary, Context<LoadBalancer> context) {
    context.managedWorkflowAndDependentResourceContext().put(this, planner.apply(primary, context));
    return super.reconcile(primary, context);
  }

  /** Follows the planner here too. The SDK would delete objects that are still referred to. */
  @Override
  public void delete(LoadBalancer primary, Context<LoadBalancer> context) {
    reconcile(primary, context);
  }

  /** The versions that the planner saw, so that a deletion decided on stale data is a conflict. */
  @Override
  public final Map<ObjectKey, R> getSecondaryResources(
      LoadBalancer primary, Context<LoadBalancer> context) {
    return changes(context).found().values().stream()
        .map(ObservedObject::object)
        .filter(resourceType()::isInstance)
        .collect(
            Collectors.toMap(
                ObjectKey::of, resourceType()::cast, (one, same) -> one, TreeMap::new));
  }

  @Override
  protected final List<R> desiredObjects(LoadBalancer primary, Context<LoadBalancer> context) {
    Changes changes = changes(context);
    Map<ObjectKey, R> desired = getSecondaryResources(primary, context);
    for (CloudWrite change : changes.writes()) {
      if (change.kind().type() != resourceType()) {
        continue;
      }
      if (change instanceof CloudWrite.Write write) {
        R object = resourceType().cast(changes.scope().object(write));
        desired.put(ObjectKey.of(object), object);
      } else {
        desired.remove(changes.scope().key().sibling(change.name()));
      }
    }
    return List.copyOf(desired.values());
  }

  /** An object that the planner leaves alone is its own desired state. */
  @Override
  protected final boolean matches(R actual, R desired, Context<LoadBalancer> context) {
    return actual.equals(desired);
  }

  @Override
  public final void deleteTargetResource(
      LoadBalancer primary, R actual, ObjectKey key, Context<LoadBalancer> context) {
    ObservedObject found = ObservedObject.of(actual);
    RefusedWrites.attempt(
        context,
        changes(context).writes().contains(new CloudWrite.Abandon(found))
            ? () -> CloudDeletion.abandon(found, writer)
            : () -> CloudDeletion.delete(found, writer));
  }

  private Changes changes(Context<LoadBalancer> context) {
    return context.managedWorkflowAndDependentResourceContext().getMandatory(this, Changes.class);
  }
}
