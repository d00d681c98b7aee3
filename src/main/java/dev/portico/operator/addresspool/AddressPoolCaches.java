package dev.portico.operator.addresspool;

import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgent;
import dev.portico.api.core.Services;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.addresspool.allocation.AllocationSnapshot;
import dev.portico.operator.addresspool.allocation.AssignmentRecord;
import dev.portico.operator.addresspool.allocation.ClusterAddress;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.pool.NodeSubnets;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceCIDR;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What the allocator reads. */
@Singleton
final class AddressPoolCaches {
  private static final String CONCERNED = "concerned";

  final WatchCache<AddressPool> pools;
  final WatchCache<Service> services;
  final WatchCache<NodeAgent> agents;
  final WatchCache<Node> nodes;
  final WatchCache<Pod> pods;
  final WatchCache<ServiceCIDR> serviceCidrs;
  final ClusterAddresses clusterAddresses = new ClusterAddresses();
  final SubnetReports subnets;
  private final CacheIndex<String, Service> concerned;
  private final Map<ObjectKey, String> erasedRecords = new ConcurrentHashMap<>();

  AddressPoolCaches(
      Watches watches, OperatorCaches caches, SubnetReports subnets, MeterRegistry metrics) {
    this.subnets = subnets;
    pools = watches.shared(AddressPool.class);
    agents = watches.shared(NodeAgent.class);
    services = caches.services();
    nodes = caches.nodes();
    pods = caches.pods();
    serviceCidrs = watches.add(WatchSpec.of(ServiceCIDR.class).ifInstalled());
    clusterAddresses.follow(nodes, ClusterAddress::of);
    clusterAddresses.follow(pods, ClusterAddress::of);
    clusterAddresses.follow(services, ClusterAddress::of);
    clusterAddresses.follow(agents, ClusterAddress::of);
    clusterAddresses.follow(serviceCidrs, ClusterAddress::of);
    concerned =
        services.index(
            service -> AllocationSnapshot.concerns(service) ? List.of(CONCERNED) : List.of());
    services.listenFromNow(this::noteErasedRecord);
    PoolMeters meters = new PoolMeters(pools, metrics);
    pools.listenFromNow(change -> meters.refresh());
  }

  AllocationSnapshot snapshot(Set<ObjectKey> contested) {
    List<AddressPool> all = pools.list();
    List<ClusterAddress> covered = clusterAddresses.within(AllocationSnapshot.poolAddresses(all));
    NodeSubnets reported = subnets.subnets();
    // The cache changes under this lock. A torn view could show a freed address on two Services.
    synchronized (services) {
      return new AllocationSnapshot(
          all,
          concerned.get(CONCERNED),
          services.revision(),
          covered,
          contested,
          reported,
          Map.copyOf(erasedRecords));
    }
  }

  Optional<NodeAgent> agent() {
    return agents.get(NodeAgent.NAME);
  }

  /**
   * Remembers an assignment annotation that {@code kubectl replace} dropped. Without it, the
   * allocator could not tell whether the request was edited too.
   */
  private void noteErasedRecord(WatchEvent<Service> change) {
    Service after = change.after().orElse(null);
    if (after == null
        || AssignmentRecord.textOn(after).isPresent()
        || ServiceAddresses.of(after).loadBalancerIps().isEmpty()) {
      erasedRecords.remove(change.key());
    } else {
      change
          .before()
          .filter(
              before -> Objects.equals(before.getMetadata().getUid(), after.getMetadata().getUid()))
          .filter(before -> Services.condition(after, ConditionTypes.ADDRESS_ASSIGNED).isPresent())
          .flatMap(AssignmentRecord::textOn)
          .ifPresent(text -> erasedRecords.put(change.key(), text));
    }
  }
}
