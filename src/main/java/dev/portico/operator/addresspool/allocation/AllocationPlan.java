package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.CreationOrder;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AllocationOwner;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.LoadBalancerIngress;
import io.fabric8.kubernetes.api.model.LoadBalancerIngressBuilder;
import io.fabric8.kubernetes.api.model.LoadBalancerStatus;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The next step for all pools and Services. A new address takes two steps: one reserves it in the
 * pool's status, and a later one, which finds it there, gives it to the Service. As long as each
 * write names the resource version that it was planned on, any of them may fail, come late or be
 * made by a deposed leader, and no address is given twice.
 *
 * @param pools one for each, changed or not
 * @param services only those that change
 * @param notices every current problem of a Service
 */
public record AllocationPlan(
    List<PoolUpdate> pools, List<ServiceUpdate> services, List<Notice> notices) {

  /** A pool's next status, and the problems that its conditions sum up. */
  public record PoolUpdate(AddressPool pool, AddressPoolStatus status, List<Problem> problems) {
    public boolean needsFinalizer() {
      return !status.addresses().isEmpty();
    }
  }

  /**
   * A change to a Service's status, and to the annotation that records it.
   *
   * @param addresses empty leaves them as they are
   * @param condition empty removes it
   * @param record empty removes it
   */
  public record ServiceUpdate(
      Service service,
      Optional<List<IpAddress>> addresses,
      Optional<Condition> condition,
      Optional<AssignmentRecord> record) {

    /** A copy of the Service, as it is once this is written. */
    public Service result() {
      Service next = service.edit().editOrNewStatus().endStatus().build();
      List<Condition> conditions = next.getStatus().getConditions();
      conditions.removeIf(each -> ConditionTypes.ADDRESS_ASSIGNED.equals(each.getType()));
      condition.ifPresent(conditions::add);
      addresses
          .map(given -> given.stream().map(ServiceUpdate::ingress).toList())
          .map(LoadBalancerStatus::new)
          .ifPresent(next.getStatus()::setLoadBalancer);
      next.getMetadata()
          .getAnnotations()
          .compute(
              AddressPoolNames.ASSIGNMENT_ANNOTATION,
              (key, old) -> record.map(AssignmentRecord::text).orElse(null));
      return next;
    }

    private static LoadBalancerIngress ingress(IpAddress ip) {
      return new LoadBalancerIngressBuilder().withIp(ip.toString()).build();
    }

    /** Whether this gives a class-less Service an address after something removed its last. */
    public boolean restores() {
      return addresses.isPresent()
          && AllocationOwner.of(service) == AllocationOwner.CLASSLESS
          && ServiceAddresses.ingress(service).isEmpty()
          && AllocationOwner.condition(service)
              .filter(it -> it.getStatus().equals("True"))
              .isPresent();
    }
  }

  /** A problem, for an Event on the Service. */
  public record Notice(Service service, Problem problem) {}

  /** Empty while the snapshot's Services are older than a pool's status requires. */
  public static Optional<AllocationPlan> of(AllocationSnapshot snapshot, Instant now) {
    if (snapshot.isBehind()) {
      return Optional.empty();
    }
    ServicesByAddress byAddress = new ServicesByAddress(snapshot.services());
    List<AddressPool> byAge =
        snapshot.pools().stream().sorted(Comparator.comparing(CreationOrder::of)).toList();
    List<ActivePool> stored = byAge.stream().map(ActivePool::of).toList();
    List<PoolState> states = new ArrayList<>();
    for (AddressPool pool : byAge) {
      List<ActivePool> older = states.stream().map(state -> state.pool).toList();
      List<ActivePool> younger = stored.subList(states.size() + 1, stored.size());
      states.add(new PoolState(pool, older, younger, byAddress, snapshot));
    }
    AllocationPass allocation = new AllocationPass(states, byAddress, snapshot, now);
    AddressSet external =
        states.stream()
            .filter(state -> state.pool.spec().allowExternalIPs())
            .map(state -> state.pool.addresses())
            .reduce(AddressSet.EMPTY, AddressSet::plus);
    return Optional.of(
        new AllocationPlan(
            states.stream().map(state -> state.update(external, now)).toList(),
            List.copyOf(allocation.updates),
            List.copyOf(allocation.notices)));
  }

  /** The pools as they will be. */
  public ActivePools inForce() {
    return new ActivePools(
        pools.stream().map(each -> ActivePool.withStatus(each.pool(), each.status())).toList());
  }

  public boolean allowsExternalIps() {
    return pools.stream().anyMatch(each -> each.status().externalIPs() != null);
  }

  public boolean hasReservations() {
    return pools.stream().anyMatch(each -> !each.status().reservations().isEmpty());
  }
}
