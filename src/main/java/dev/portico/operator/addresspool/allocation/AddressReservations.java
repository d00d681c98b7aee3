package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus.Reservation;
import dev.portico.api.ResourceVersions;
import dev.portico.net.IpAddress;
import dev.portico.pool.ServicesByAddress;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A pool's record of the writes to Services that may still succeed. An address is reserved here
 * before it is written, and the write is conditional on the Service's resource version. No other
 * Service gets the address until that version has been replaced, even if the writer has died.
 */
final class AddressReservations {
  private final List<Reservation> stored = new ArrayList<>();
  private final List<Reservation> added = new ArrayList<>();
  private long serviceRevision;

  AddressReservations(AddressPool pool, ServicesByAddress byAddress, long seenRevision) {
    serviceRevision = AllocationSnapshot.revisionNeededBy(pool);
    for (Reservation each : pool.statusOrEmpty().reservations()) {
      Optional<Long> version =
          byAddress
              .named(ObjectKey.parse(each.service()))
              .map(parsed -> ResourceVersions.of(parsed.service()));
      if (version.isPresent() && version.get() > each.revision()) {
        serviceRevision = Math.max(serviceRevision, version.get());
      } else if (mayLand(each, version, seenRevision, ResourceVersions.of(pool))) {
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
            address.toString(), ObjectKey.of(service).toString(), ResourceVersions.of(service)));
  }

  List<IpAddress> addresses() {
    return addresses(all().stream());
  }

  List<Reservation> of(IpAddress address) {
    String text = address.toString();
    return all().stream().filter(each -> each.address().equals(text)).toList();
  }

  List<Reservation> all() {
    return Stream.concat(stored.stream(), added.stream()).toList();
  }

  /** A snapshot at this revision shows the outcome of every reservation that has ended. */
  long serviceRevision() {
    return serviceRevision;
  }

  private static boolean isFor(Reservation reservation, Service service) {
    return reservation.revision() == ResourceVersions.of(service)
        && reservation.service().equals(ObjectKey.of(service).toString());
  }

  private static List<IpAddress> addresses(Stream<Reservation> reservations) {
    return reservations.flatMap(each -> IpAddress.parse(each.address()).stream()).toList();
  }
}
