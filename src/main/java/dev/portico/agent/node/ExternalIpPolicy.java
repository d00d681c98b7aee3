package dev.portico.agent.node;

import dev.portico.agent.services.ExternalIpFilter;
import dev.portico.agent.services.PoolExternalIpFilter;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgentSpec;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.kube.watch.Watches;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ExternalIpIndex;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.Set;
import java.util.function.Consumer;

/** Decides which external IPs and ports of shared addresses this node serves. Thread-safe. */
public final class ExternalIpPolicy implements ExternalIpFilter {
  private final ExternalIpFilter filter;
  private final ExternalIpIndex index = new ExternalIpIndex();

  /**
   * Must be created before the watches start.
   *
   * @param onChange called for each Service whose verdict changed, once {@link #allows} returns the
   *     new one. It must not block.
   */
  public ExternalIpPolicy(
      NodeAgentSpec.ExternalIps setting,
      Watches watches,
      NodeCaches caches,
      Consumer<ObjectKey> onChange) {
    filter = new PoolExternalIpFilter(index, setting);
    WatchCache<AddressPool> pools = watches.shared(AddressPool.class);
    pools.listen(change -> update(ActivePools.of(pools.list())).forEach(onChange));
    caches.services().listen(change -> update(change).forEach(onChange));
  }

  @Override
  public synchronized boolean allows(Service service, IpAddress address, ServicePort port) {
    return filter.allows(service, address, port);
  }

  @Override
  public synchronized boolean isOutranked(Service service, IpAddress address, ServicePort port) {
    return filter.isOutranked(service, address, port);
  }

  private synchronized Set<ObjectKey> update(ActivePools pools) {
    return index.update(pools);
  }

  private synchronized Set<ObjectKey> update(WatchEvent<Service> change) {
    return index.update(change.key(), change.after().map(ServiceAddresses::of));
  }
}
