package dev.portico.pool;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolSpec;
import dev.portico.api.AddressPoolStatus;
import dev.portico.net.AddressSet;
import java.util.List;

/**
 * A pool with the addresses that the operator has accepted for it.
 *
 * @param addresses from the pool's status, so empty for a pool that was never accepted
 */
public record ActivePool(
    String name,
    AddressPoolSpec spec,
    AddressSet addresses,
    List<AddressPoolStatus.PortHolder> portHolders) {
  public static ActivePool of(AddressPool pool) {
    return withStatus(pool, pool.statusOrEmpty());
  }

  public static ActivePool withStatus(AddressPool pool, AddressPoolStatus status) {
    AddressSet addresses = AddressSet.parse(status.addresses());
    return new ActivePool(
        pool.getMetadata().getName(), pool.getSpec(), addresses, status.portHolders());
  }

  public boolean isAnnounced() {
    return spec.announcement().mode() == AddressPoolSpec.Mode.LAYER2;
  }
}
