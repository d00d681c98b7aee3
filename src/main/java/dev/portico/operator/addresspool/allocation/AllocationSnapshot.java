package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPool;
import dev.portico.api.ResourceVersions;
import dev.portico.net.AddressSet;
import dev.portico.pool.AllocationOwner;
import dev.portico.pool.NodeSubnets;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The input of one allocation pass.
 *
 * @param services at least those for which {@link #concerns} holds
 * @param serviceRevision the Services include every change up to this resource version
 * @param clusterAddresses at least those that lie in {@link #poolAddresses}
 * @param contested class-less Services whose address something else keeps removing
 * @param erasedRecords the last {@link AssignmentRecord} of Services that lost theirs in an edit
 */
public record AllocationSnapshot(
    List<AddressPool> pools,
    List<Service> services,
    long serviceRevision,
    List<ClusterAddress> clusterAddresses,
    Set<ObjectKey> contested,
    NodeSubnets subnets,
    Map<ObjectKey, String> erasedRecords) {

  public static boolean concerns(Service service) {
    return ServiceAddresses.isLoadBalancer(service)
        || !ServiceAddresses.externalIps(service).isEmpty()
        || AllocationOwner.condition(service).isPresent();
  }

  /** Every address that the pools ask for. */
  public static AddressSet poolAddresses(List<AddressPool> pools) {
    return AddressSet.parse(
        pools.stream().flatMap(pool -> pool.getSpec().addresses().stream()).toList());
  }

  Optional<AssignmentRecord> recordOf(Service service) {
    ObjectKey key = ObjectKey.of(service);
    return AssignmentRecord.textOn(service)
        .or(() -> Optional.ofNullable(erasedRecords.get(key)))
        .flatMap(text -> AssignmentRecord.parse(text, key));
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
    return needed > ResourceVersions.of(pool) ? 0 : needed;
  }
}
