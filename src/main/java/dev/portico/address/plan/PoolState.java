package dev.portico.address.plan;

import dev.portico.address.plan.Users.User;
import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.AddressPoolSpec;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.Prose;
import dev.portico.api.Reason;
import dev.portico.api.StatusCondition;
import dev.portico.routing.Family;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One pool during one pass. An accepted spec comes into force. A refused one adds nothing, and what
 * was in force before goes on serving. Either way an address stays for as long as it is used.
 */
final class PoolState {
  private static final int MAX_NAMED_USERS = 3;

  final AddressPool object;
  final Pool pool;
  final Reservations reservations;
  private final List<Problem> problems = new ArrayList<>();
  private final AddressSet used;
  private final AddressSet offered;
  private AddressSet free;

  /**
   * @param older the older pools, as they will be
   * @param younger the younger ones, as they are stored
   */
  PoolState(
      AddressPool object,
      List<Pool> older,
      List<Pool> younger,
      Users users,
      AddressSnapshot snapshot) {
    this.object = object;
    reservations = new Reservations(object, users, snapshot.serviceRevision());
    Pool stored = Pool.of(object);
    AddressSet before =
        older.stream().map(Pool::addresses).reduce(stored.addresses(), AddressSet::minus);
    AddressSet wanted =
        object.isMarkedForDeletion()
            ? AddressSet.EMPTY
            : AddressSet.parse(object.getSpec().addresses());
    List<Occupant> covered =
        Stream.concat(snapshot.occupants().stream(), foreign(stored, users))
            .filter(occupant -> wanted.overlaps(occupant.range()))
            .toList();
    if (!object.isMarkedForDeletion()) {
      problems.addAll(PoolChecks.invalid(object));
    }
    problems.addAll(
        PoolChecks.overlaps(
            object,
            wanted.minus(before),
            Stream.concat(older.stream(), younger.stream()).toList()));
    problems.addAll(PoolChecks.covers(object, wanted, covered));

    AddressSet occupied = new AddressSet(covered.stream().map(Occupant::range).toList());
    offered = problems.isEmpty() ? wanted : wanted.within(before).minus(occupied);
    used =
        addresses(users, user -> assigned(stored, user))
            .plus(AddressSet.of(reservations.addresses()))
            .plus(addresses(users, this::claimed).minus(occupied))
            .within(before.plus(offered));
    free = offered.minus(used);
    pool = new Pool(stored.name(), stored.spec(), offered.plus(used));
    reportUnwanted(used.minus(wanted), users);
  }

  /** Whether the address is in force, and not on its way out. */
  boolean offers(IpAddress address) {
    return offered.contains(address);
  }

  boolean offers(Family family) {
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
  List<IpAddress> claimed(User user) {
    AddressPoolSpec spec = object.getSpec();
    return spec.allowExternalIPs() && spec.allows(user.key().namespace())
        ? user.use().external()
        : List.of();
  }

  /** Takes the addresses that any pool allows as external IPs. */
  AddressPlan.PoolUpdate update(AddressSet external, Instant now) {
    Conditions conditions = new Conditions(object.statusOrEmpty().conditions(), object, now);
    conditions.add(AddressPoolStatus.ACCEPTED, Problem.about(Reason.Topic.ACCEPTED, problems));
    conditions.add(StatusCondition.READY, problems);
    AddressSet taken = pool.addresses().minus(free);
    return new AddressPlan.PoolUpdate(
        object,
        new AddressPoolStatus(
            pool.addresses().texts(),
            taken.size().longValueExact(),
            usage(Family.IPV4, taken),
            usage(Family.IPV6, taken),
            external.isEmpty()
                ? null
                : new AddressPoolStatus.ExternalRanges(
                    external.within(pool.addresses()).cidrs(),
                    external.minus(pool.addresses()).cidrs()),
            reservations.all(),
            reservations.serviceRevision(),
            conditions.build()));
  }

  private AddressPoolStatus.@Nullable Usage usage(Family family, AddressSet taken) {
    return pool.addresses().only(family).isEmpty()
        ? null
        : new AddressPoolStatus.Usage(
            taken.only(family).size().longValueExact(), free.only(family).size().toString());
  }

  private void reportUnwanted(AddressSet unwanted, Users users) {
    if (unwanted.isEmpty()) {
      return;
    }
    List<String> holders =
        users.all().stream()
            .flatMap(
                user ->
                    Stream.concat(assigned(pool, user).stream(), claimed(user).stream())
                        .filter(unwanted::contains)
                        .map(address -> user.key() + " (" + address + ")"))
            .distinct()
            .toList();
    String named =
        holders.isEmpty()
            ? "a Service that is being given one"
            : Prose.some(holders, MAX_NAMED_USERS);
    boolean deleted = object.isMarkedForDeletion();
    problems.add(
        AddressPoolReason.ADDRESSES_IN_USE.at(
            deleted ? Field.of(object, "") : PoolChecks.field(object),
            (deleted ? "its deletion waits, since its addresses are" : "removed addresses are")
                + " still used by "
                + named,
            "They stay in force until those Services are deleted or ask for other addresses"));
  }

  private static List<IpAddress> assigned(Pool pool, User user) {
    return ServiceClass.isServedBy(pool, user.service()) ? user.use().balanced() : List.of();
  }

  /** What other allocators have given out. */
  private static Stream<Occupant> foreign(Pool pool, Users users) {
    return users.all().stream()
        .filter(user -> !ServiceClass.isServedBy(pool, user.service()))
        .flatMap(
            user ->
                user.use().balanced().stream()
                    .map(
                        address ->
                            new Occupant(
                                AddressRange.of(address),
                                "another allocator's address for Service " + user.key())));
  }

  private static AddressSet addresses(Users users, Function<User, List<IpAddress>> ofUser) {
    return AddressSet.of(users.all().stream().map(ofUser).flatMap(List::stream).toList());
  }
}
