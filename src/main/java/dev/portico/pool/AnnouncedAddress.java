package dev.portico.pool;

import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** An address that a node should announce for a Service, and the pool that selects the nodes. */
public record AnnouncedAddress(IpAddress address, ActivePool pool) {
  /**
   * The Service's addresses that are in force in a Layer2 pool: those that Portico assigned, and
   * its external IPs that are served on at least one port.
   *
   * @param byAddress must include every Service that uses one of this Service's pool addresses
   */
  public static List<AnnouncedAddress> of(
      Service service, ActivePools pools, ServicesByAddress byAddress) {
    ServiceAddresses own = ServiceAddresses.of(service);
    Stream<AnnouncedAddress> assigned =
        own.loadBalancerIps().stream()
            .flatMap(address -> in(pools, address))
            .filter(each -> AllocationOwner.isServedBy(each.pool, service));
    Stream<AnnouncedAddress> external =
        ExternalIpRules.evaluate(own, pools, byAddress::addressesOfServicesOn).stream()
            .filter(ExternalIpRules.Verdict::isServed)
            .flatMap(verdict -> in(pools, verdict.address()));
    return Stream.concat(assigned, external)
        .filter(each -> each.pool.isAnnounced())
        .distinct()
        .sorted(Comparator.comparing(AnnouncedAddress::address))
        .toList();
  }

  private static Stream<AnnouncedAddress> in(ActivePools pools, IpAddress address) {
    return pools.covering(address).map(pool -> new AnnouncedAddress(address, pool)).stream();
  }
}
