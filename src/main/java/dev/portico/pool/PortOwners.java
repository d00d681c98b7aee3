package dev.portico.pool;

import dev.portico.api.AddressPoolStatus.PortHolder;
import dev.portico.net.IpAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Records which Service is served on each port of a pool's external IPs and shared addresses. The
 * recorded Service wins over later claims. The record is in the pool's status, which tenants cannot
 * write.
 */
public final class PortOwners {
  /** Tenants decide how many ports there are, and the pool must stay small enough to store. */
  private static final int MAX_BYTES = 512 * 1024;

  private static final int BYTES_PER_ENTRY = 45;
  private static final int BYTES_PER_PORT = 13;

  private PortOwners() {}

  static boolean isRecorded(
      ActivePool pool, ObjectKey service, IpAddress address, ServiceAddresses.Port port) {
    String name = service.toString();
    return pool.portHolders().stream()
        .anyMatch(
            each ->
                each.service().equals(name)
                    && each.address().equals(address.toString())
                    && each.ports().contains(port.toString()));
  }

  /** The entries for the pool's next status. If not all fit, existing entries are kept first. */
  public static List<PortHolder> next(ActivePool pool, ServicesByAddress byAddress) {
    Set<List<String>> recorded =
        pool.portHolders().stream().map(PortOwners::identity).collect(Collectors.toSet());
    List<PortHolder> all = new ArrayList<>();
    for (ParsedService parsed : byAddress.all()) {
      for (IpAddress address : parsed.addresses().all()) {
        if (pool.addresses().contains(address)) {
          entry(parsed, address, pool, byAddress).ifPresent(all::add);
        }
      }
    }
    all.sort(Comparator.comparing(each -> !recorded.contains(identity(each))));
    List<PortHolder> kept = new ArrayList<>();
    int room = MAX_BYTES;
    for (PortHolder each : all) {
      if (bytes(each) <= room) {
        kept.add(each);
        room -= bytes(each);
      }
    }
    kept.sort(Comparator.comparing(PortHolder::address).thenComparing(PortHolder::service));
    return kept;
  }

  private static Optional<PortHolder> entry(
      ParsedService parsed, IpAddress address, ActivePool pool, ServicesByAddress byAddress) {
    if (parsed.hasLoadBalancerIp(address) && byAddress.sharing(address, parsed).isEmpty()) {
      return Optional.empty();
    }
    ActivePools pools = new ActivePools(List.of(pool));
    List<ServiceAddresses> claimants = byAddress.addressesOfServicesOn(address);
    List<String> ports =
        parsed.addresses().ports().stream()
            .filter(
                port ->
                    ExternalIpRules.holder(address, port, claimants.stream(), pools)
                        .equals(Optional.of(parsed.key())))
            .map(ServiceAddresses.Port::toString)
            .toList();
    return ports.isEmpty()
        ? Optional.empty()
        : Optional.of(new PortHolder(address.toString(), parsed.key().toString(), ports));
  }

  private static List<String> identity(PortHolder holder) {
    return List.of(holder.address(), holder.service());
  }

  private static int bytes(PortHolder holder) {
    return BYTES_PER_ENTRY
        + holder.address().length()
        + holder.service().length()
        + BYTES_PER_PORT * holder.ports().size();
  }
}
