package dev.portico.cleanup;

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
 */
public record Inventory(List<Found> cloud, List<HasMetadata> plain, List<Ingress> held) {
  public boolean isEmpty() {
    return cloud.isEmpty() && plain.isEmpty() && held.isEmpty();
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
    return lines;
  }
}
