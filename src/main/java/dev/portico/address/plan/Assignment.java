package dev.portico.address.plan;

import dev.portico.address.plan.Chooser.Found;
import dev.portico.address.plan.Users.User;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.routing.Family;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The addresses that one Service should have. It keeps each that it has, unless it asks for another
 * and that one is to be had, or an older Service has the same.
 */
final class Assignment {
  private final Chooser chooser;
  private final User user;
  private final Request request;
  private final Pools pools;
  private final List<IpAddress> addresses = new ArrayList<>();
  private final List<Found> found = new ArrayList<>();
  private final List<Problem> problems = new ArrayList<>();

  Assignment(Chooser chooser, Pools pools) {
    this.chooser = chooser;
    this.pools = pools;
    user = chooser.user();
    request = chooser.request();
    problems.addAll(request.problems());
    List<Problem> absentFamilies = new ArrayList<>();
    request.families().forEach(family -> settle(family, absentFamilies));
    if (request.needsAll() || addresses.isEmpty()) {
      problems.addAll(absentFamilies);
    }
    if (request.needsAll()
        && addresses.size() < request.families().size()
        && found.size() == addresses.size()) {
      addresses.clear();
      found.clear();
      // What it has stays until all that it asks for is to be had.
      request.families().forEach(family -> held(family).ifPresent(this::keep));
    }
  }

  List<IpAddress> addresses() {
    return List.copyOf(addresses);
  }

  /** The new addresses that must be stored in their pools before the Service is written. */
  List<Found> unreserved() {
    return found.stream().filter(each -> !each.stored()).toList();
  }

  List<Problem> problems() {
    return problems.stream().distinct().toList();
  }

  String describe() {
    return addresses.stream()
        .map(
            address ->
                address
                    + pools
                        .covering(address)
                        .map(pool -> " from AddressPool " + pool.name())
                        .orElse(""))
        .collect(Collectors.joining(" and ", "The Service has ", "."));
  }

  private void settle(Family family, List<Problem> absentFamilies) {
    Optional<IpAddress> held = held(family);
    if (request.problems().isEmpty()
        && !user.service().isMarkedForDeletion()
        && held.filter(this::isAsRequested).isEmpty()) {
      Chooser.Choice choice = chooser.choose(family);
      if (choice instanceof Found chosen) {
        found.add(chosen);
        addresses.add(chosen.address());
        return;
      }
      Problem problem = ((Chooser.Refused) choice).problem();
      boolean absent = held.isEmpty() && problem.reason().equals(AddressPoolReason.NO_POOL.code());
      (absent ? absentFamilies : problems).add(problem);
    }
    held.ifPresent(this::keep);
  }

  private Optional<IpAddress> held(Family family) {
    return user.use().balanced().stream()
        .filter(address -> address.family() == family && isFirstHolder(address))
        .findFirst();
  }

  private boolean isFirstHolder(IpAddress address) {
    return chooser.users().of(address).stream()
        .filter(other -> other.use().balanced().contains(address))
        .filter(
            other ->
                pools
                    .covering(address)
                    .filter(pool -> ServiceClass.isServedBy(pool, other.service()))
                    .isPresent())
        .findFirst()
        .map(first -> first.key().equals(user.key()))
        .orElse(true);
  }

  private boolean isAsRequested(IpAddress held) {
    return request.address(held.family()).map(held::equals).orElse(true)
        && (request.pool().isEmpty()
            || request.pool().equals(pools.covering(held).map(Pool::name)));
  }

  private void keep(IpAddress address) {
    addresses.add(address);
    Field field = Field.of(user.service(), "status.loadBalancer");
    String remedy =
        "To move, ask for another pool or address with %s or %s"
            .formatted(AddressPoolNames.POOL_ANNOTATION, AddressPoolNames.ADDRESSES_ANNOTATION);
    PoolState state =
        chooser.pools().stream()
            .filter(each -> each.pool.addresses().contains(address))
            .findFirst()
            .orElse(null);
    if (state == null) {
      problems.add(
          AddressPoolReason.ADDRESS_OUTSIDE_POOLS.at(
              field, "it keeps " + address + ", but no AddressPool has that in force", remedy));
    } else if (!state.offers(address) || !chooser.mayUse(state)) {
      problems.add(
          AddressPoolReason.ADDRESS_RETIRING.at(
              field,
              "it keeps %s, which AddressPool %s would no longer give it"
                  .formatted(address, state.pool.name()),
              remedy));
    }
  }
}
