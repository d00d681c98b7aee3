package dev.portico.operator.addresspool;

import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.net.AddressSet;
import dev.portico.operator.addresspool.allocation.ClusterAddress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Finds the node, pod and cluster IPs that lie inside a pool. There are normally none, so it keeps
 * no index. It scans the caches when the pools change, or when such an address comes or goes.
 */
final class ClusterAddresses {
  private final List<Supplier<Stream<ClusterAddress>>> sources = new ArrayList<>();
  private final AtomicBoolean touched = new AtomicBoolean();
  private volatile AddressSet poolAddresses = AddressSet.EMPTY;
  private List<ClusterAddress> found = List.of();

  /** Adds a kind of object that has cluster addresses. Call it before the first {@link #within}. */
  <T extends HasMetadata> void follow(
      WatchCache<T> cache, Function<T, List<ClusterAddress>> addressesOf) {
    sources.add(() -> cache.list().stream().map(addressesOf).flatMap(List::stream));
    // The reconciler's event sources cannot do this: they are stopped while another replica leads.
    cache.listenFromNow(
        change -> {
          if (touchesPools(change, addressesOf)) {
            touched.set(true);
          }
        });
  }

  /** For one thread at a time. */
  List<ClusterAddress> within(AddressSet wanted) {
    if (touched.getAndSet(false) || !wanted.equals(poolAddresses)) {
      poolAddresses = wanted;
      found =
          sources.stream()
              .flatMap(Supplier::get)
              .filter(clusterAddress -> wanted.overlaps(clusterAddress.range()))
              .toList();
    }
    return found;
  }

  /** Whether the change adds or removes a cluster address inside a pool. */
  <T extends HasMetadata> boolean touchesPools(
      WatchEvent<T> change, Function<T, List<ClusterAddress>> addressesOf) {
    AddressSet watched = poolAddresses;
    return !watched.isEmpty()
        && change
            .ifAlters(addressesOf)
            .map(addressesOf)
            .flatMap(List::stream)
            .anyMatch(clusterAddress -> watched.overlaps(clusterAddress.range()));
  }
}
