package dev.portico.address;

import dev.portico.address.plan.AddressSnapshot;
import dev.portico.address.plan.Occupant;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgent;
import dev.portico.api.ObjectKey;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Service;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What the allocator reads. */
@Singleton
final class AddressCaches {
  private static final String CONCERNED = "concerned";

  final WatchCache<AddressPool> pools;
  final WatchCache<Service> services;
  final WatchCache<NodeAgent> agents;
  final Occupants occupants;
  private final Index<String, Service> concerned;

  AddressCaches(Watches watches, OperatorCaches caches, MeterRegistry metrics) {
    pools = watches.shared(AddressPool.class);
    agents = watches.shared(NodeAgent.class);
    services = caches.services();
    occupants = new Occupants(watches, caches, agents);
    concerned =
        services.index(
            service -> AddressSnapshot.concerns(service) ? List.of(CONCERNED) : List.of());
    PoolMeters meters = new PoolMeters(pools, metrics);
    pools.listenFromNow(change -> meters.refresh());
  }

  AddressSnapshot snapshot(Set<ObjectKey> contested) {
    List<AddressPool> all = pools.list();
    List<Occupant> covered = occupants.within(AddressSnapshot.reach(all));
    // The cache changes under this lock. A torn view could show a freed address on two Services.
    synchronized (services) {
      return new AddressSnapshot(
          all, concerned.get(CONCERNED), services.revision(), covered, contested);
    }
  }

  Optional<NodeAgent> agent() {
    return agents.get(NodeAgent.NAME);
  }
}
