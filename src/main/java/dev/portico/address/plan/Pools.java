package dev.portico.address.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.Age;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Every pool, oldest first. Equal as long as nothing but counts and conditions changes.
 *
 * <p>The operator lets no two have an address in force. If two ever do, it is the older one's.
 */
public record Pools(List<Pool> all) {
  public static final Pools NONE = new Pools(List.of());

  public static Pools of(Collection<AddressPool> pools) {
    return new Pools(pools.stream().sorted(Comparator.comparing(Age::of)).map(Pool::of).toList());
  }

  public Optional<Pool> covering(IpAddress address) {
    return all.stream().filter(pool -> pool.addresses().contains(address)).findFirst();
  }
}
