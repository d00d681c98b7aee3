package dev.portico.ingress;

import dev.portico.api.RouteTable;
import dev.portico.ingress.translate.IngressPlan;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.kube.reconcile.Model;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import java.util.Map;

/** The Ingress's RouteTable. */
@Ignore
final class RouteTableDependent extends CachedDependent<RouteTable, Ingress> {

  RouteTableDependent(WatchCache<RouteTable> cache, ApiWriter writer) {
    super(cache, writer);
  }

  @Override
  protected RouteTable desired(Ingress ingress, Context<Ingress> context) {
    return Model.get(context, IngressPlan.class).table();
  }

  @Override
  protected boolean matches(RouteTable actual, RouteTable desired, Context<Ingress> context) {
    return actual.getSpec().equals(desired.getSpec())
        && actual
            .getMetadata()
            .getOwnerReferences()
            .equals(desired.getMetadata().getOwnerReferences());
  }

  /** Replaces the spec whole, since applying it would leave a field that someone else added. */
  @Override
  public RouteTable update(
      RouteTable actual, RouteTable desired, Ingress ingress, Context<Ingress> context) {
    return writer.replace(
        actual,
        Map.of(
            "/spec",
            desired.getSpec(),
            "/metadata/ownerReferences",
            desired.getMetadata().getOwnerReferences()));
  }
}
