package dev.portico.address.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolSpec;

/**
 * A pool as it is in force.
 *
 * @param addresses those of its status, so none for a pool that was never accepted
 */
public record Pool(String name, AddressPoolSpec spec, AddressSet addresses) {
  public static Pool of(AddressPool pool) {
    return new Pool(
        pool.getMetadata().getName(),
        pool.getSpec(),
        AddressSet.parse(pool.statusOrEmpty().addresses()));
  }

  public boolean isAnnounced() {
    return spec.announcement().mode() == AddressPoolSpec.Mode.LAYER2;
  }
}
