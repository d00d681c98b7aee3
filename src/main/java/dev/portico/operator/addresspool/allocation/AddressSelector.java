package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolSpec;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.pool.AllocationOwner;
import dev.portico.pool.NodeSubnets;
import dev.portico.pool.ServicesByAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds one Service a new address, or the reason why there is none. It changes nothing. */
record AddressSelector(
    ParsedService parsed,
    AddressRequest request,
    Optional<AssignmentRecord> recorded,
    List<PoolState> pools,
    ServicesByAddress byAddress,
    NodeSubnets subnets) {
  /** The answer for one family. */
  sealed interface Choice {}

  /**
   * An address that the Service may have.
   *
   * @param stored whether the pool's stored status already reserves it for the Service
   */
  record Found(IpAddress address, PoolState pool, boolean stored) implements Choice {}

  record Refused(Problem problem) implements Choice {}

  Choice choose(IpFamily family) {
    Optional<IpAddress> address = request.address(family);
    if (request.pool().isEmpty()) {
      return address.isPresent() ? exactly(address.get(), pools) : automatically(family);
    }
    String name = request.pool().get();
    ObjectField field = request.poolField();
    List<PoolState> named = pools.stream().filter(each -> each.pool.name().equals(name)).toList();
    if (named.isEmpty()) {
      return new Refused(
          Reason.NO_POOL.at(
              field,
              "there is no AddressPool " + ObjectField.quote(name),
              "Name one that kubectl get addresspools lists"));
    }
    if (address.isPresent()) {
      return exactly(address.get(), named);
    }
    return forbidden(named.get(0), field).orElseGet(() -> from(named, family, field));
  }

  /** The address that the Service had, or if that is taken, another of the same pool. */
  Choice restore(IpAddress address) {
    ObjectField field =
        ObjectField.annotation(parsed.service(), AddressPoolNames.ASSIGNMENT_ANNOTATION);
    PoolState pool = pools.stream().filter(each -> each.offers(address)).findFirst().orElse(null);
    if (pool == null) {
      // Its pool may be restored next, and another pool may be on a different network.
      return new Refused(
          Reason.ADDRESS_OUTSIDE_POOLS.at(
              field,
              "it had " + address + ", which no AddressPool offers",
              "Restore that pool, or remove this annotation to get another address"));
    }
    return forbidden(pool, field).orElseGet(() -> restore(address, pool, field));
  }

  private Choice restore(IpAddress address, PoolState pool, ObjectField field) {
    if (in(pool).conflictOnRestore(address).isEmpty()) {
      return found(address, pool);
    }
    return request.address(address.family()).isPresent()
        ? choose(address.family())
        : from(List.of(pool), address.family(), field);
  }

  boolean mayUse(PoolState state) {
    AddressPoolSpec spec = state.pool.spec();
    return spec.allows(parsed.key().namespace())
        && (spec.serveClassless() || AllocationOwner.of(parsed.service()) == AllocationOwner.POOL);
  }

  static boolean isAutomatic(PoolState state) {
    return state.pool.spec().assignment() == AddressPoolSpec.Assignment.AUTOMATIC;
  }

  /** A pool that names the namespace comes before one that is open to all. */
  private Choice automatically(IpFamily family) {
    return from(
        pools.stream()
            .filter(each -> isAutomatic(each) && mayUse(each))
            .sorted(Comparator.comparing(each -> each.pool.spec().allowedNamespaces().isEmpty()))
            .toList(),
        family,
        ObjectField.of(parsed.service(), ""));
  }

  private Choice from(List<PoolState> allowed, IpFamily family, ObjectField field) {
    List<PoolState> candidates = allowed.stream().filter(each -> each.offers(family)).toList();
    if (candidates.isEmpty()) {
      String fault =
          request
              .pool()
              .map(name -> "AddressPool " + name + " offers no " + family + " addresses")
              .orElse("no automatic AddressPool offers it " + family + " addresses");
      return new Refused(
          Reason.NO_POOL.at(
              field,
              fault,
              "Ask for a pool that is Ready with "
                  + AddressPoolNames.POOL_ANNOTATION
                  + ", or have an administrator add one"));
    }
    Stream<Choice> reserved =
        candidates.stream()
            .flatMap(
                pool ->
                    pool.reservations.storedFor(parsed.service()).stream()
                        .filter(each -> each.family() == family && pool.offers(each))
                        .filter(each -> in(pool).conflict(each).isEmpty())
                        .map(each -> found(each, pool)));
    Stream<Choice> shared =
        candidates.stream()
            .flatMap(
                pool ->
                    in(pool)
                        .shareable()
                        .filter(each -> each.family() == family)
                        .map(each -> found(each, pool)));
    Stream<Choice> free =
        candidates.stream()
            .flatMap(
                pool ->
                    pool.free().only(family).first().stream()
                        .map(each -> new Found(each, pool, false)));
    return Stream.concat(reserved, Stream.concat(shared, free))
        .findFirst()
        .orElseGet(() -> exhausted(candidates, family, field));
  }

  private static Choice exhausted(List<PoolState> full, IpFamily family, ObjectField field) {
    String names = full.stream().map(each -> each.pool.name()).collect(Collectors.joining(", "));
    return new Refused(
        Reason.POOL_EXHAUSTED.at(
            field,
            "no " + family + " address is free in AddressPool " + names,
            "It gets one as soon as one is freed or added"));
  }

  private Choice exactly(IpAddress address, List<PoolState> candidates) {
    ObjectField field = request.addressField();
    PoolState pool =
        candidates.stream().filter(each -> each.offers(address)).findFirst().orElse(null);
    if (pool == null) {
      return new Refused(
          Reason.ADDRESS_OUTSIDE_POOLS.at(
              field,
              address
                  + " is not offered by "
                  + request.pool().map(name -> "AddressPool " + name).orElse("any AddressPool")
                  + subnets.describeReserved(address).map(role -> ": it is " + role).orElse(""),
              "Ask for an address in a pool's status.addresses"));
    }
    return forbidden(pool, field).orElseGet(() -> ifFree(address, pool));
  }

  private Choice ifFree(IpAddress address, PoolState pool) {
    Optional<String> holder = in(pool).conflict(address);
    return holder.isEmpty()
        ? found(address, pool)
        : new Refused(
            Reason.ADDRESS_TAKEN.at(
                request.addressField(),
                address + " is used by " + holder.get(),
                "Ask for another, or wait: it is assigned as soon as it is free"));
  }

  private Choice found(IpAddress address, PoolState pool) {
    return new Found(address, pool, in(pool).isReserved(address));
  }

  private AddressAvailability in(PoolState pool) {
    return new AddressAvailability(parsed, pool, byAddress);
  }

  private Optional<Choice> forbidden(PoolState state, ObjectField field) {
    if (mayUse(state)) {
      return Optional.empty();
    }
    String pool = "AddressPool " + state.pool.name();
    String namespace = parsed.key().namespace();
    return Optional.of(
        new Refused(
            state.pool.spec().allows(namespace)
                ? Reason.POOL_NOT_ALLOWED.at(
                    field,
                    pool + " does not serve Services without a class",
                    "Create the Service with loadBalancerClass "
                        + AddressPoolNames.LOAD_BALANCER_CLASS)
                : Reason.POOL_NOT_ALLOWED.at(
                    field,
                    pool + " does not allow namespace " + namespace,
                    "Use another pool, or have an administrator add it to allowedNamespaces")));
  }
}
