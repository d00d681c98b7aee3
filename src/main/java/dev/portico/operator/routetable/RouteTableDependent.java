package dev.portico.operator.routetable;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.routetable.status.TablePlan;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A source's RouteTable. */
@Ignore
final class RouteTableDependent<P extends HasMetadata> extends CachedDependent<RouteTable, P> {

  RouteTableDependent(WatchCache<RouteTable> cache, ApiWriter writer) {
    super(cache, writer);
  }

  @Override
  protected RouteTable desired(P source, Context<P> context) {
    return WorkflowInput.get(context, TablePlan.class).table();
  }

  @Override
  protected boolean matches(RouteTable actual, RouteTable desired, Context<P> context) {
    return actual.getSpec().equals(desired.getSpec())
        && actual.foreignClass().equals(desired.foreignClass())
        && actual.hasFinalizer(StoredNames.FINALIZER)
        && actual
            .getMetadata()
            .getOwnerReferences()
            .equals(desired.getMetadata().getOwnerReferences());
  }

  /** A table that a restore has just brought back has claims that must not be overwritten. */
  @Override
  public RouteTable create(RouteTable desired, P source, Context<P> context) {
    return writer.create(desired);
  }

  /** Replaces the spec whole, since applying it would leave a field that someone else added. */
  @Override
  public RouteTable update(RouteTable actual, RouteTable desired, P source, Context<P> context) {
    Map<String, String> annotations = new HashMap<>(actual.getMetadata().getAnnotations());
    annotations.compute(
        StoredNames.FOREIGN_CLASS_ANNOTATION, (key, before) -> desired.foreignClass().orElse(null));
    return writer.replace(
        actual,
        Map.of(
            "/metadata/annotations",
            annotations,
            "/spec",
            desired.getSpec(),
            "/metadata/finalizers",
            Stream.concat(actual.getFinalizers().stream(), Stream.of(StoredNames.FINALIZER))
                .distinct()
                .toList(),
            "/metadata/ownerReferences",
            desired.getMetadata().getOwnerReferences()));
  }
}
