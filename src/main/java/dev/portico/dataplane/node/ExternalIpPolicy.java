package dev.portico.dataplane.node;

import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.ExternalIpLedger;
import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pools;
import dev.portico.api.AddressPool;
import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.plan.ExternalIps;
import dev.portico.kube.watch.Change;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.Set;
import java.util.function.Consumer;

/** Decides which external IPs this node serves. Any thread may ask. */
public final class ExternalIpPolicy implements ExternalIps {
  /** The values of {@code --external-ips}. */
  public enum Setting {
    POOLS,
    ALL,
    NONE
  }

  private final Setting setting;
  private final ExternalIpLedger ledger = new ExternalIpLedger();

  /**
   * Built before the watches start.
   *
   * @param onChange takes each Service whose verdict changed, once {@link #allows} gives the new
   *     one. It never blocks.
   */
  public ExternalIpPolicy(
      Setting setting, Watches watches, NodeCaches caches, Consumer<ObjectKey> onChange) {
    this.setting = setting;
    if (setting != Setting.POOLS) {
      return;
    }
    WatchCache<AddressPool> pools = watches.shared(AddressPool.class);
    pools.listen(change -> update(Pools.of(pools.list())).forEach(onChange));
    caches.services().listen(change -> update(change).forEach(onChange));
  }

  @Override
  public synchronized boolean allows(Service service, String address, ServicePort port) {
    return setting == Setting.ALL
        || IpAddress.parse(address)
            .filter(
                parsed -> ledger.isServed(ObjectKey.of(service), parsed, AddressUse.Port.of(port)))
            .isPresent();
  }

  private synchronized Set<ObjectKey> update(Pools pools) {
    return ledger.update(pools);
  }

  private synchronized Set<ObjectKey> update(Change<Service> change) {
    return ledger.update(change.key(), change.after().map(AddressUse::of));
  }
}
