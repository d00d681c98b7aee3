package dev.portico.pool;

import dev.portico.api.AddressPool;
import dev.portico.api.CreationOrder;
import dev.portico.net.IpAddress;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * All pools, oldest first. Two instances are equal if only counts and conditions differ.
 *
 * <p>The operator never activates an address in two pools. If that does happen, the older pool has
 * it.
 */
public record ActivePools(List<ActivePool> all) {
  public static final ActivePools NONE = new ActivePools(List.of());

  public static ActivePools of(Collection<AddressPool> pools) {
    return new ActivePools(
        pools.stream()
            .sorted(Comparator.comparing(CreationOrder::of))
            .map(ActivePool::of)
            .toList());
  }

  public Optional<ActivePool> covering(IpAddress address) {
    return all.stream().filter(pool -> pool.addresses().contains(address)).findFirst();
  }
}
