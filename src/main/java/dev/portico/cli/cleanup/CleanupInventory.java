package dev.portico.cli.cleanup;

import dev.portico.api.AddressPool;
import dev.portico.operator.ingress.gke.CompanionService;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;

/**
 * What Portico has made in a cluster.
 *
 * @param cloud Config Connector objects and their key pairs
 * @param otherObjects whatever else is to be deleted
 * @param ingresses the Ingresses that carry Portico's finalizer
 * @param pools the AddressPools that carry it
 * @param hasAgents whether there are node agents, which only the operator can remove safely
 */
public record CleanupInventory(
    List<ObservedObject> cloud,
    List<HasMetadata> otherObjects,
    List<Ingress> ingresses,
    List<AddressPool> pools,
    List<ForeignConditions> conditions,
    boolean hasAgents) {
  /** Whether there is nothing to remove. */
  public boolean isEmpty() {
    return cloud.isEmpty()
        && otherObjects.isEmpty()
        && ingresses.isEmpty()
        && pools.isEmpty()
        && conditions.isEmpty();
  }

  /** One line for each object. */
  public List<String> describe(boolean abandon) {
    List<String> lines = new ArrayList<>();
    for (ObservedObject each : cloud) {
      String effect =
          each.ownsCloudResource() && !abandon
              ? " and its cloud resource"
              : ", leaving its cloud resource";
      lines.add("delete  " + each + (each.kind() == CloudKind.SECRET ? "" : effect));
    }
    toDelete(abandon)
        .forEach(each -> lines.add("delete  " + each.getKind() + " " + ObjectKey.of(each)));
    ingresses.forEach(each -> lines.add("release Ingress " + ObjectKey.of(each)));
    pools.forEach(each -> lines.add("release AddressPool " + ObjectKey.of(each)));
    conditions.forEach(each -> lines.add("remove  " + each));
    return lines;
  }

  /**
   * An abandoned load balancer keeps its companion Services. Without them, GKE would stop updating
   * its network endpoint groups.
   */
  List<HasMetadata> toDelete(boolean abandon) {
    return otherObjects.stream().filter(each -> !abandon || !isCompanion(each)).toList();
  }

  static boolean isCompanion(HasMetadata object) {
    return object instanceof Service service && CompanionService.sourceOf(service).isPresent();
  }
}
