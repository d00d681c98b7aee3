package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolSpec;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.AddressPoolStatus.PortHolder;
import dev.portico.api.Conditions;
import dev.portico.api.ResourceVersions;
import dev.portico.net.AddressRange;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.pool.ActivePool;
import dev.portico.pool.AllocationOwner;
import dev.portico.pool.PortOwners;
import dev.portico.pool.ServicesByAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Phrases;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pool during an allocation pass. An accepted spec becomes active. A refused spec adds no
 * addresses, and those that were active keep serving. An address stays active while it is in use.
 */
final class PoolState {
  private static final int MAX_NAMED_SERVICES = 3;

  final AddressPool object;
  final ActivePool pool;
  final AddressReservations reservations;
  private final List<Problem> problems = new ArrayList<>();
  private final AddressSet used;
  private final AddressSet offered;
  private final long serviceRevision;
  private AddressSet free;

  /**
   * @param older the older pools, as they will be
   * @param younger the younger ones, as they are stored
   */
  PoolState(
      AddressPool object,
      List<ActivePool> older,
      List<ActivePool> younger,
      ServicesByAddress byAddress,
      AllocationSnapshot snapshot) {
    this.object = object;
    reservations = new AddressReservations(object, byAddress, snapshot.serviceRevision());
    ActivePool stored = ActivePool.of(object);
    AddressSet before =
        older.stream().map(ActivePool::addresses).reduce(stored.addresses(), AddressSet::minus);
    AddressSet wanted =
        object.isMarkedForDeletion()
            ? AddressSet.EMPTY
            : AddressSet.parse(object.getSpec().addresses());
    List<ClusterAddress> covered =
        Stream.concat(snapshot.clusterAddresses().stream(), foreign(stored, byAddress))
            .filter(clusterAddress -> wanted.overlaps(clusterAddress.range()))
            .toList();
    if (!object.isMarkedForDeletion()) {
      problems.addAll(PoolValidation.invalid(object));
    }
    problems.addAll(
        PoolValidation.overlaps(
            object,
            wanted.minus(before),
            Stream.concat(older.stream(), younger.stream()).toList()));
    problems.addAll(PoolValidation.covers(object, wanted, covered));

    AddressSet occupied = new AddressSet(covered.stream().map(ClusterAddress::range).toList());
    AddressSet accepted = problems.isEmpty() ? wanted : wanted.within(before).minus(occupied);
    offered = accepted.minus(snapshot.subnets().reserved());
    used =
        addresses(byAddress, parsed -> assigned(stored, parsed))
            .plus(AddressSet.of(reservations.addresses()))
            .plus(addresses(byAddress, this::claimed).minus(occupied))
            .within(before.plus(accepted));
    free = offered.minus(used);
    AddressSet inForce = offered.plus(used);
    List<PortHolder> holders =
        PortOwners.next(
            new ActivePool(stored.name(), stored.spec(), inForce, stored.portHolders()), byAddress);
    pool = new ActivePool(stored.name(), stored.spec(), inForce, holders);
    serviceRevision =
        Math.max(reservations.serviceRevision(), revisionOfNewHolders(stored, byAddress));
    reportUnwanted(used.minus(wanted), byAddress);
  }

  /** Whether the address is in force, and not on its way out. */
  boolean offers(IpAddress address) {
    return offered.contains(address);
  }

  boolean offers(IpFamily family) {
    return !offered.only(family).isEmpty();
  }

  AddressSet free() {
    return free;
  }

  void reserve(IpAddress address, Service service) {
    reservations.add(address, service);
    free = free.minus(AddressSet.of(List.of(address)));
  }

  /** The Service's external IPs, if the pool allows it any. */
  List<IpAddress> claimed(ParsedService parsed) {
    AddressPoolSpec spec = object.getSpec();
    return spec.allowExternalIPs() && spec.allows(parsed.key().namespace())
        ? parsed.addresses().external()
        : List.of();
  }

  /** The pool's next status, given the addresses that any pool allows as external IPs. */
  AllocationPlan.PoolUpdate update(AddressSet external, Instant now) {
    Conditions conditions = new Conditions(object.statusOrEmpty().conditions(), object, now);
    conditions.add(ConditionTypes.ACCEPTED, Problem.about(ConditionTypes.ACCEPTED, problems));
    conditions.add(ConditionTypes.READY, problems);
    AddressSet taken = pool.addresses().minus(free);
    return new AllocationPlan.PoolUpdate(
        object,
        new AddressPoolStatus(
            pool.addresses().texts(),
            taken.size().longValueExact(),
            usage(IpFamily.IPV4, taken),
            usage(IpFamily.IPV6, taken),
            external.isEmpty()
                ? null
                : new AddressPoolStatus.ExternalRanges(
                    external.within(pool.addresses()).cidrs(),
                    external.minus(pool.addresses()).cidrs()),
            reservations.all(),
            pool.portHolders(),
            serviceRevision,
            conditions.build()),
        List.copyOf(problems));
  }

  /** The newest version of a new port holder. An operator behind it would drop the entry. */
  private long revisionOfNewHolders(ActivePool stored, ServicesByAddress byAddress) {
    Set<PortHolder> known = Set.copyOf(stored.portHolders());
    return pool.portHolders().stream()
        .filter(holder -> !known.contains(holder))
        .flatMap(holder -> byAddress.named(ObjectKey.parse(holder.service())).stream())
        .mapToLong(parsed -> ResourceVersions.of(parsed.service()))
        .max()
        .orElse(0);
  }

  private AddressPoolStatus.@Nullable Usage usage(IpFamily family, AddressSet taken) {
    return pool.addresses().only(family).isEmpty()
        ? null
        : new AddressPoolStatus.Usage(
            taken.only(family).size().longValueExact(), free.only(family).size().toString());
  }

  private void reportUnwanted(AddressSet unwanted, ServicesByAddress byAddress) {
    if (unwanted.isEmpty()) {
      return;
    }
    List<String> holders =
        byAddress.all().stream()
            .flatMap(
                parsed ->
                    Stream.concat(assigned(pool, parsed).stream(), claimed(parsed).stream())
                        .filter(unwanted::contains)
                        .map(address -> parsed.key() + " (" + address + ")"))
            .distinct()
            .toList();
    String named =
        holders.isEmpty()
            ? "a Service that is being given one"
            : Phrases.some(holders, MAX_NAMED_SERVICES);
    boolean deleted = object.isMarkedForDeletion();
    problems.add(
        Reason.ADDRESSES_IN_USE.at(
            deleted ? ObjectField.of(object, "") : PoolValidation.field(object),
            (deleted ? "its deletion waits, since its addresses are" : "removed addresses are")
                + " still used by "
                + named,
            "They stay in force until those Services are deleted or ask for other addresses"));
  }

  private static List<IpAddress> assigned(ActivePool pool, ParsedService parsed) {
    return AllocationOwner.isServedBy(pool, parsed.service())
        ? parsed.addresses().loadBalancerIps()
        : List.of();
  }

  /** What other allocators have given out. */
  private static Stream<ClusterAddress> foreign(ActivePool pool, ServicesByAddress byAddress) {
    return byAddress.all().stream()
        .filter(parsed -> !AllocationOwner.isServedBy(pool, parsed.service()))
        .flatMap(
            parsed ->
                parsed.addresses().loadBalancerIps().stream()
                    .map(
                        address ->
                            new ClusterAddress(
                                AddressRange.of(address),
                                "another allocator's address for Service " + parsed.key())));
  }

  private static AddressSet addresses(
      ServicesByAddress byAddress, Function<ParsedService, List<IpAddress>> ofService) {
    return AddressSet.of(byAddress.all().stream().map(ofService).flatMap(List::stream).toList());
  }
}
