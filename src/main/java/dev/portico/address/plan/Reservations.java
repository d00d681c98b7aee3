package dev.portico.address.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus.Reservation;
import dev.portico.api.ObjectKey;
import dev.portico.api.Revisions;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A pool's record of the writes to Services that may still land. An address is stored here before
 * it is written, and the write names the Service's resource version. So the address is kept from
 * everyone else until that version is seen to be replaced, whatever became of the writer.
 */
final class Reservations {
  private final List<Reservation> stored = new ArrayList<>();
  private final List<Reservation> added = new ArrayList<>();
  private long serviceRevision;

  Reservations(AddressPool pool, Users users, long seenRevision) {
    serviceRevision = AddressSnapshot.revisionNeededBy(pool);
    for (Reservation each : pool.statusOrEmpty().reservations()) {
      Optional<Long> version =
          users.named(ObjectKey.parse(each.service())).map(user -> Revisions.of(user.service()));
      if (version.isPresent() && version.get() > each.revision()) {
        serviceRevision = Math.max(serviceRevision, version.get());
      } else if (mayLand(each, version, seenRevision, Revisions.of(pool))) {
        stored.add(each);
      }
    }
  }

  private static boolean mayLand(
      Reservation reservation, Optional<Long> version, long seenRevision, long poolRevision) {
    if (version.equals(Optional.of(reservation.revision()))) {
      return true;
    }
    // The Service is gone, unless the snapshot has not reached it, which it never will if the
    // revision is another cluster's.
    return seenRevision < reservation.revision() && reservation.revision() < poolRevision;
  }

  /** Those that the API server has, for this very version of the Service. */
  List<IpAddress> storedFor(Service service) {
    return addresses(stored.stream().filter(each -> isFor(each, service)));
  }

  void add(IpAddress address, Service service) {
    added.add(
        new Reservation(
            address.toString(), ObjectKey.of(service).toString(), Revisions.of(service)));
  }

  List<IpAddress> addresses() {
    return addresses(all().stream());
  }

  List<Reservation> all() {
    return Stream.concat(stored.stream(), added.stream()).toList();
  }

  /** Whoever has seen Services up to here has seen the result of each reservation that is gone. */
  long serviceRevision() {
    return serviceRevision;
  }

  private static boolean isFor(Reservation reservation, Service service) {
    return reservation.revision() == Revisions.of(service)
        && reservation.service().equals(ObjectKey.of(service).toString());
  }

  private static List<IpAddress> addresses(Stream<Reservation> reservations) {
    return reservations.flatMap(each -> IpAddress.parse(each.address()).stream()).toList();
  }
}
