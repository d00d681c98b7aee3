package dev.portico.agent.layer2;

import dev.portico.agent.layer2.election.DesiredAnnouncement;
import dev.portico.agent.node.ExternalIpPolicy;
import dev.portico.agent.node.NodeCaches;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.core.EndpointSliceFields;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ServiceAddresses;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The addresses to announce, worked out again only after a change that concerns them. */
final class AddressesToAnnounce {
  private final NodeCaches caches;
  private final ExternalIpPolicy externalIps;
  private final NodeAgentSpec.Mode mode;
  private final WatchCache<AddressPool> pools;
  private final CacheIndex<IpAddress, Service> byAddress;
  private final AtomicBoolean stale = new AtomicBoolean(true);
  private Map<IpAddress, DesiredAnnouncement> wanted = Map.of();
  private AddressSet pooled = AddressSet.EMPTY;

  AddressesToAnnounce(
      Watches watches,
      NodeCaches caches,
      ExternalIpPolicy externalIps,
      NodeAgentSpec.Mode mode,
      Runnable onChange) {
    this.caches = caches;
    this.externalIps = externalIps;
    this.mode = mode;
    pools = watches.shared(AddressPool.class);
    byAddress = caches.services().index(ServiceAddresses::addressesOf);
    Consumer<Stream<?>> ifAny =
        reasons -> {
          if (reasons.findAny().isPresent()) {
            stale.set(true);
            onChange.run();
          }
        };
    pools.listen(change -> ifAny.accept(change.ifAlters(ActivePool::of)));
    caches.nodes().listen(change -> ifAny.accept(change.versions()));
    caches
        .services()
        .listen(change -> ifAny.accept(change.versions().filter(AddressesToAnnounce::hasAddress)));
    caches.slices().listen(change -> ifAny.accept(change.versions().filter(this::isOfLocal)));
  }

  Map<IpAddress, DesiredAnnouncement> current() {
    if (stale.getAndSet(false)) {
      DesiredAnnouncement.Snapshot snapshot =
          new DesiredAnnouncement.Snapshot(
              caches.node(),
              mode,
              ActivePools.of(pools.list()),
              externalIps,
              byAddress::get,
              caches::slicesOf);
      wanted = snapshot.wanted(byAddress.keys());
      pooled = snapshot.pooled();
    }
    return wanted;
  }

  /** As of the last {@link #current}. */
  AddressSet pooled() {
    return pooled;
  }

  private static boolean hasAddress(Service service) {
    return !ServiceAddresses.addressesOf(service).isEmpty();
  }

  private boolean isOfLocal(EndpointSlice slice) {
    return EndpointSliceFields.serviceOf(slice)
        .flatMap(caches.services()::get)
        .filter(ServiceAddresses::hasLocalPolicy)
        .isPresent();
  }
}
