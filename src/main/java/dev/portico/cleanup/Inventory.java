package dev.portico.cleanup;

import dev.portico.api.AddressPool;
import dev.portico.api.ObjectKey;
import dev.portico.balancer.gcp.plan.CloudKind;
import dev.portico.balancer.gcp.plan.Found;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;

/**
 * What Portico has made in a cluster.
 *
 * @param cloud Config Connector objects and their key pairs
 * @param plain whatever else is to be deleted
 * @param held the Ingresses that carry Portico's finalizer
 * @param pools those that carry it too
 * @param hasAgents whether there are node agents, which only the operator can remove safely
 */
public record Inventory(
    List<Found> cloud,
    List<HasMetadata> plain,
    List<Ingress> held,
    List<AddressPool> pools,
    List<ForeignConditions> conditions,
    boolean hasAgents) {
  /** Whether there is nothing to remove. */
  public boolean isEmpty() {
    return cloud.isEmpty()
        && plain.isEmpty()
        && held.isEmpty()
        && pools.isEmpty()
        && conditions.isEmpty();
  }

  /** One line for each object. */
  public List<String> describe(boolean abandon) {
    List<String> lines = new ArrayList<>();
    for (Found each : cloud) {
      String fate =
          each.ownsCloudResource() && !abandon
              ? " and its cloud resource"
              : ", leaving its cloud resource";
      lines.add("delete  " + each + (each.kind() == CloudKind.SECRET ? "" : fate));
    }
    plain.forEach(each -> lines.add("delete  " + each.getKind() + " " + ObjectKey.of(each)));
    held.forEach(each -> lines.add("release Ingress " + ObjectKey.of(each)));
    pools.forEach(each -> lines.add("release AddressPool " + ObjectKey.of(each)));
    conditions.forEach(each -> lines.add("remove  " + each));
    return lines;
  }
}
