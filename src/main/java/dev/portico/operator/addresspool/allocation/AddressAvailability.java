package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPoolStatus.Reservation;
import dev.portico.api.ResourceVersions;
import dev.portico.net.IpAddress;
import dev.portico.pool.AddressSharing;
import dev.portico.pool.ServicesByAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectKey;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Checks whether other Services keep one Service from getting an address of a pool. */
record AddressAvailability(ParsedService parsed, PoolState pool, ServicesByAddress byAddress) {

  /** Who uses the address, to follow "is used by". Empty if it is free or may be shared. */
  Optional<String> conflict(IpAddress address) {
    return conflict(address, other -> false);
  }

  /** Services come back from a backup in any order, and may have shared without a key. */
  Optional<String> conflictOnRestore(IpAddress address) {
    return conflict(address, other -> AddressSharing.isHarmless(parsed, other));
  }

  /** The addresses that others have or are being given and that it may share, lowest first. */
  Stream<IpAddress> shareable() {
    return AddressSharing.key(parsed.service()).stream()
        .flatMap(
            key ->
                Stream.concat(
                    byAddress.withSharingKey(key.value()).stream()
                        .filter(other -> !other.key().equals(parsed.key()))
                        .flatMap(other -> other.addresses().loadBalancerIps().stream()),
                    pool.reservations.addresses().stream()))
        .distinct()
        .sorted()
        .filter(address -> pool.offers(address) && conflict(address).isEmpty());
  }

  boolean isReserved(IpAddress address) {
    return pool.reservations.storedFor(parsed.service()).contains(address);
  }

  private Optional<String> conflict(IpAddress address, Predicate<ParsedService> tolerated) {
    // Any later reservation was already checked against this Service's.
    List<Optional<ParsedService>> arriving =
        isReserved(address)
            ? List.of()
            : pool.reservations.of(address).stream().map(this::reserver).toList();
    if (arriving.contains(Optional.<ParsedService>empty())) {
      return Optional.of("another Service");
    }
    List<ParsedService> sharers =
        Stream.concat(
                byAddress.sharing(address, parsed).stream(),
                arriving.stream().flatMap(Optional::stream))
            .toList();
    // A load-balancer address outranks an external IP, so it must not arrive on top of one unless
    // that one agrees to share.
    Stream<String> claimants =
        byAddress.of(address).stream()
            .filter(other -> !other.key().equals(parsed.key()))
            .filter(other -> !other.hasLoadBalancerIp(address))
            .filter(other -> !pool.claimed(other).isEmpty() && !tolerated.test(other))
            .filter(other -> AddressSharing.conflict(parsed, other, pool.pool).isPresent())
            .filter(
                other -> sharers.isEmpty() || AddressSharing.commonPort(parsed, other).isPresent())
            .map(other -> "Service " + other.key());
    return Stream.concat(
            sharers.stream().filter(tolerated.negate()).flatMap(other -> refusal(other).stream()),
            claimants)
        .findFirst();
  }

  private Optional<String> refusal(ParsedService other) {
    boolean offersToShare =
        Stream.of(parsed, other).anyMatch(each -> AddressSharing.key(each.service()).isPresent());
    return AddressSharing.conflict(parsed, other, pool.pool)
        .map(why -> "Service " + other.key() + (offersToShare ? ", and " + why : ""));
  }

  /** Empty if the snapshot lacks the version that the reservation is for. */
  private Optional<ParsedService> reserver(Reservation reservation) {
    return byAddress
        .named(ObjectKey.parse(reservation.service()))
        .filter(other -> ResourceVersions.of(other.service()) == reservation.revision());
  }
}
