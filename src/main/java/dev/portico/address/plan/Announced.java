package dev.portico.address.plan;

import io.fabric8.kubernetes.api.model.Service;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** An address that a node should announce for a Service, and the pool that says where. */
public record Announced(IpAddress address, Pool pool) {
  /**
   * The Service's addresses that are in force in a Layer2 pool: those that Portico assigned, and
   * its external IPs that are served on at least one port.
   *
   * @param users at least those of the Service's addresses that lie in a pool
   */
  public static List<Announced> of(Service service, Pools pools, Users users) {
    AddressUse use = AddressUse.of(service);
    Stream<Announced> assigned =
        use.balanced().stream()
            .flatMap(address -> in(pools, address))
            .filter(each -> ServiceClass.isServedBy(each.pool, service));
    Stream<Announced> external =
        ExternalIpRules.judge(use, pools, users::usesOf).stream()
            .filter(ExternalIpRules.Verdict::isServed)
            .flatMap(verdict -> in(pools, verdict.address()));
    return Stream.concat(assigned, external)
        .filter(each -> each.pool.isAnnounced())
        .distinct()
        .sorted(Comparator.comparing(Announced::address))
        .toList();
  }

  private static Stream<Announced> in(Pools pools, IpAddress address) {
    return pools.covering(address).map(pool -> new Announced(address, pool)).stream();
  }
}
