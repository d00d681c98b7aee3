package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.PendingReason;
import dev.portico.api.core.Services;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Optional;

/** Whether a node draws the traffic for a load balancer's address, where that is Portico's job. */
final class PoolAnnouncement {
  private static final String REASON = "AddressNotAnnounced";

  private PoolAnnouncement() {}

  /**
   * A fail-over is too brief to show in the Service's condition, and Unknown may still be answered.
   *
   * @param published the load balancer's addresses, which need not be its Service's
   */
  static Optional<PendingReason> awaited(
      Service service, List<String> published, ActivePools pools) {
    List<IpAddress> assigned = ServiceAddresses.of(service).loadBalancerIps();
    boolean needsAnnouncer =
        Services.condition(service, ConditionTypes.ADDRESS_ASSIGNED).isPresent()
            && published.stream()
                .flatMap(text -> IpAddress.parse(text).stream())
                .filter(assigned::contains)
                .flatMap(address -> pools.covering(address).stream())
                .anyMatch(ActivePool::isAnnounced);
    Optional<Condition> announced =
        Services.condition(service, AddressPoolNames.ANNOUNCED_CONDITION);
    if (!needsAnnouncer || announced.filter(it -> !"False".equals(it.getStatus())).isPresent()) {
      return Optional.empty();
    }
    return Optional.of(
        new PendingReason(
            REASON,
            "No node announces the address of Service %s%s"
                .formatted(
                    ObjectKey.of(service),
                    announced.map(it -> ". " + it.getMessage()).orElse(" yet."))));
  }
}
