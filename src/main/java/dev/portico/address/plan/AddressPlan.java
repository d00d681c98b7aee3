package dev.portico.address.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.Age;
import dev.portico.api.Problem;
import io.fabric8.kubernetes.api.model.Condition;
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
 * @param notices every standing problem of a Service
 */
public record AddressPlan(
    List<PoolUpdate> pools, List<ServiceUpdate> services, List<Notice> notices) {

  /** A pool's next status. */
  public record PoolUpdate(AddressPool pool, AddressPoolStatus status) {
    public boolean needsFinalizer() {
      return !status.addresses().isEmpty();
    }
  }

  /**
   * A change to a Service's status.
   *
   * @param addresses empty leaves them as they are
   * @param condition empty removes it
   */
  public record ServiceUpdate(
      Service service, Optional<List<IpAddress>> addresses, Optional<Condition> condition) {

    /** Whether this gives a class-less Service an address after something removed its last. */
    public boolean restores() {
      return addresses.isPresent()
          && ServiceClass.of(service) == ServiceClass.CLASSLESS
          && AddressUse.ingress(service).isEmpty()
          && ServiceClass.condition(service)
              .filter(it -> it.getStatus().equals("True"))
              .isPresent();
    }
  }

  /** A problem, for an Event on the Service. */
  public record Notice(Service service, Problem problem) {}

  /** Nothing, while the snapshot's Services are older than a pool requires. */
  public static Optional<AddressPlan> of(AddressSnapshot snapshot, Instant now) {
    if (snapshot.isBehind()) {
      return Optional.empty();
    }
    Users users = new Users(snapshot.services());
    List<AddressPool> byAge =
        snapshot.pools().stream().sorted(Comparator.comparing(Age::of)).toList();
    List<Pool> stored = byAge.stream().map(Pool::of).toList();
    List<PoolState> states = new ArrayList<>();
    for (AddressPool pool : byAge) {
      List<Pool> older = states.stream().map(state -> state.pool).toList();
      List<Pool> younger = stored.subList(states.size() + 1, stored.size());
      states.add(new PoolState(pool, older, younger, users, snapshot));
    }
    Allocation allocation = new Allocation(states, users, snapshot.contested(), now);
    AddressSet external =
        states.stream()
            .filter(state -> state.pool.spec().allowExternalIPs())
            .map(state -> state.pool.addresses())
            .reduce(AddressSet.EMPTY, AddressSet::plus);
    return Optional.of(
        new AddressPlan(
            states.stream().map(state -> state.update(external, now)).toList(),
            List.copyOf(allocation.updates),
            List.copyOf(allocation.notices)));
  }

  /** The pools as they will be. */
  public Pools inForce() {
    return new Pools(
        pools.stream()
            .map(
                each ->
                    new Pool(
                        each.pool().getMetadata().getName(),
                        each.pool().getSpec(),
                        AddressSet.parse(each.status().addresses())))
            .toList());
  }

  public boolean hasReservations() {
    return pools.stream().anyMatch(each -> !each.status().reservations().isEmpty());
  }
}
