package dev.portico.address.plan;

import dev.portico.address.plan.Users.User;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.AddressPoolSpec;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.routing.Family;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds one Service a new address, or the reason why there is none. It changes nothing. */
record Chooser(User user, Request request, List<PoolState> pools, Users users) {
  /** The answer for one family. */
  sealed interface Choice {}

  /**
   * An address that the Service may have.
   *
   * @param stored whether the pool's stored status already reserves it for the Service
   */
  record Found(IpAddress address, PoolState pool, boolean stored) implements Choice {}

  record Refused(Problem problem) implements Choice {}

  Choice choose(Family family) {
    Optional<IpAddress> address = request.address(family);
    if (request.pool().isEmpty()) {
      return address.isPresent() ? exactly(address.get(), pools) : automatically(family);
    }
    String name = request.pool().get();
    Field field = Field.annotation(user.service(), AddressPoolNames.POOL_ANNOTATION);
    List<PoolState> named = pools.stream().filter(each -> each.pool.name().equals(name)).toList();
    if (named.isEmpty()) {
      return new Refused(
          AddressPoolReason.NO_POOL.at(
              field,
              "there is no AddressPool " + Field.quote(name),
              "Name one that kubectl get addresspools lists"));
    }
    if (address.isPresent()) {
      return exactly(address.get(), named);
    }
    return forbidden(named.get(0), field).orElseGet(() -> from(named, family, field));
  }

  boolean mayUse(PoolState state) {
    AddressPoolSpec spec = state.pool.spec();
    return spec.allows(user.key().namespace())
        && (spec.serveClassless() || ServiceClass.of(user.service()) == ServiceClass.POOL);
  }

  static boolean isAutomatic(PoolState state) {
    return state.pool.spec().assignment() == AddressPoolSpec.Assignment.AUTOMATIC;
  }

  /** A pool that names the namespace comes before one that is open to all. */
  private Choice automatically(Family family) {
    return from(
        pools.stream()
            .filter(each -> isAutomatic(each) && mayUse(each))
            .sorted(Comparator.comparing(each -> each.pool.spec().allowedNamespaces().isEmpty()))
            .toList(),
        family,
        Field.of(user.service(), ""));
  }

  private Choice from(List<PoolState> allowed, Family family, Field field) {
    List<PoolState> candidates = allowed.stream().filter(each -> each.offers(family)).toList();
    if (candidates.isEmpty()) {
      String fault =
          request
              .pool()
              .map(name -> "AddressPool " + name + " offers no " + family + " addresses")
              .orElse("no automatic AddressPool offers it " + family + " addresses");
      return new Refused(
          AddressPoolReason.NO_POOL.at(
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
                    pool.reservations.storedFor(user.service()).stream()
                        .filter(each -> each.family() == family && pool.offers(each))
                        .filter(each -> rival(each, pool).isEmpty())
                        .map(each -> new Found(each, pool, true)));
    Stream<Choice> free =
        candidates.stream()
            .flatMap(
                pool ->
                    pool.free().only(family).first().stream()
                        .map(each -> new Found(each, pool, false)));
    return Stream.concat(reserved, free)
        .findFirst()
        .orElseGet(() -> exhausted(candidates, family, field));
  }

  private static Choice exhausted(List<PoolState> full, Family family, Field field) {
    String names = full.stream().map(each -> each.pool.name()).collect(Collectors.joining(", "));
    return new Refused(
        AddressPoolReason.POOL_EXHAUSTED.at(
            field,
            "no " + family + " address is free in AddressPool " + names,
            "It gets one as soon as one is freed or added"));
  }

  private Choice exactly(IpAddress address, List<PoolState> candidates) {
    Field field = request.addressField();
    PoolState pool =
        candidates.stream().filter(each -> each.offers(address)).findFirst().orElse(null);
    if (pool == null) {
      return new Refused(
          AddressPoolReason.ADDRESS_OUTSIDE_POOLS.at(
              field,
              address
                  + " is not offered by "
                  + request.pool().map(name -> "AddressPool " + name).orElse("any AddressPool"),
              "Ask for an address in a pool's status.addresses"));
    }
    return forbidden(pool, field).orElseGet(() -> ifFree(address, pool));
  }

  private Choice ifFree(IpAddress address, PoolState pool) {
    boolean stored = pool.reservations.storedFor(user.service()).contains(address);
    Optional<String> holder = rival(address, pool).map(other -> "Service " + other.key());
    if (holder.isEmpty() && (stored || !pool.reservations.addresses().contains(address))) {
      return new Found(address, pool, stored);
    }
    return new Refused(
        AddressPoolReason.ADDRESS_TAKEN.at(
            request.addressField(),
            address + " is used by " + holder.orElse("another Service"),
            "Ask for another, or wait: it is assigned as soon as it is free"));
  }

  private Optional<User> rival(IpAddress address, PoolState pool) {
    return users.of(address).stream()
        .filter(other -> !other.key().equals(user.key()))
        .filter(other -> other.use().balanced().contains(address) || !pool.claimed(other).isEmpty())
        .findFirst();
  }

  private Optional<Choice> forbidden(PoolState state, Field field) {
    if (mayUse(state)) {
      return Optional.empty();
    }
    String pool = "AddressPool " + state.pool.name();
    String namespace = user.key().namespace();
    return Optional.of(
        new Refused(
            state.pool.spec().allows(namespace)
                ? AddressPoolReason.POOL_NOT_ALLOWED.at(
                    field,
                    pool + " does not serve Services without a class",
                    "Create the Service with loadBalancerClass "
                        + AddressPoolNames.LOAD_BALANCER_CLASS)
                : AddressPoolReason.POOL_NOT_ALLOWED.at(
                    field,
                    pool + " does not allow namespace " + namespace,
                    "Use another pool, or have an administrator add it to allowedNamespaces")));
  }
}
