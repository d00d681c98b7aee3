package dev.portico.address.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.ObjectKey;
import dev.portico.api.Revisions;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Set;

/**
 * What the allocator decides on.
 *
 * @param services at least those for which {@link #concerns} holds
 * @param serviceRevision they show every change up to this resource version
 * @param occupants at least those that lie in {@link #reach}
 * @param contested class-less Services whose address something else keeps removing
 */
public record AddressSnapshot(
    List<AddressPool> pools,
    List<Service> services,
    long serviceRevision,
    List<Occupant> occupants,
    Set<ObjectKey> contested) {

  public static boolean concerns(Service service) {
    return AddressUse.isLoadBalancer(service)
        || !AddressUse.externalIps(service).isEmpty()
        || ServiceClass.condition(service).isPresent();
  }

  /** Every address that the pools ask for. */
  public static AddressSet reach(List<AddressPool> pools) {
    return AddressSet.parse(
        pools.stream().flatMap(pool -> pool.getSpec().addresses().stream()).toList());
  }

  /**
   * Whether an operator has seen assignments that this snapshot lacks. A revision beyond the pool's
   * own came with a backup from another cluster.
   */
  boolean isBehind() {
    return pools.stream().anyMatch(pool -> revisionNeededBy(pool) > serviceRevision);
  }

  static long revisionNeededBy(AddressPool pool) {
    long needed = pool.statusOrEmpty().serviceRevision();
    return needed > Revisions.of(pool) ? 0 : needed;
  }
}
