package dev.portico.dataplane.node.announce;

import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pool;
import dev.portico.address.plan.Pools;
import dev.portico.api.AddressPool;
import dev.portico.api.core.Slices;
import dev.portico.dataplane.node.ExternalIpPolicy;
import dev.portico.dataplane.node.NodeCaches;
import dev.portico.dataplane.node.announce.plan.Wanted;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The addresses to announce, worked out again only after a change that concerns them. */
final class Demand {
  private final NodeCaches caches;
  private final ExternalIpPolicy externalIps;
  private final Mode mode;
  private final WatchCache<AddressPool> pools;
  private final Index<IpAddress, Service> users;
  private final AtomicBoolean stale = new AtomicBoolean(true);
  private Map<InetAddress, Wanted> wanted = Map.of();

  Demand(
      Watches watches,
      NodeCaches caches,
      ExternalIpPolicy externalIps,
      Mode mode,
      Runnable onChange) {
    this.caches = caches;
    this.externalIps = externalIps;
    this.mode = mode;
    pools = watches.shared(AddressPool.class);
    users = caches.services().index(AddressUse::addressesOf);
    Consumer<Stream<?>> ifAny =
        reasons -> {
          if (reasons.findAny().isPresent()) {
            stale.set(true);
            onChange.run();
          }
        };
    pools.listen(change -> ifAny.accept(change.ifAlters(Pool::of)));
    caches.nodes().listen(change -> ifAny.accept(change.versions()));
    caches.services().listen(change -> ifAny.accept(change.versions().filter(Demand::hasAddress)));
    caches.slices().listen(change -> ifAny.accept(change.versions().filter(this::isOfLocal)));
  }

  Map<InetAddress, Wanted> current() {
    if (stale.getAndSet(false)) {
      Wanted.Snapshot snapshot =
          new Wanted.Snapshot(
              caches.node(),
              mode,
              Pools.of(pools.list()),
              externalIps,
              users::get,
              caches::slicesOf);
      wanted = snapshot.wanted(users.keys());
    }
    return wanted;
  }

  private static boolean hasAddress(Service service) {
    return !AddressUse.addressesOf(service).isEmpty();
  }

  private boolean isOfLocal(EndpointSlice slice) {
    return Slices.serviceOf(slice)
        .flatMap(caches.services()::get)
        .filter(service -> "Local".equals(service.getSpec().getExternalTrafficPolicy()))
        .isPresent();
  }
}
