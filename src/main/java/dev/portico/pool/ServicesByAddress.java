package dev.portico.pool;

import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The Services of a snapshot, oldest first, indexed by name, address and sharing key. */
public final class ServicesByAddress {
  /** A Service, with its addresses parsed. */
  public record ParsedService(Service service, ServiceAddresses addresses) {
    public ObjectKey key() {
      return addresses.service();
    }

    public boolean hasLoadBalancerIp(IpAddress address) {
      return addresses.loadBalancerIps().contains(address);
    }
  }

  private final List<ParsedService> all;
  private final Map<ObjectKey, ParsedService> byKey = new HashMap<>();
  private final Map<IpAddress, List<ParsedService>> byAddress = new HashMap<>();
  private final Map<String, List<ParsedService>> bySharingKey = new HashMap<>();

  public ServicesByAddress(List<Service> services) {
    all =
        services.stream()
            .map(service -> new ParsedService(service, ServiceAddresses.of(service)))
            .sorted(Comparator.comparing(parsed -> parsed.addresses().age()))
            .toList();
    for (ParsedService parsed : all) {
      byKey.put(parsed.key(), parsed);
      Optional<String> key = AddressSharing.key(parsed.service()).map(AddressAnnotation::value);
      key.ifPresent(
          it -> bySharingKey.computeIfAbsent(it, unused -> new ArrayList<>()).add(parsed));
      for (IpAddress address : parsed.addresses().all()) {
        byAddress.computeIfAbsent(address, unused -> new ArrayList<>()).add(parsed);
      }
    }
  }

  /**
   * Indexes only the Services that have or claim one of these addresses.
   *
   * @param index of all Services by {@link ServiceAddresses#addressesOf}
   */
  public static ServicesByAddress using(
      Collection<IpAddress> addresses, Function<IpAddress, List<Service>> index) {
    Map<ObjectKey, Service> found = new HashMap<>();
    for (IpAddress address : addresses) {
      index.apply(address).forEach(service -> found.put(ObjectKey.of(service), service));
    }
    return new ServicesByAddress(List.copyOf(found.values()));
  }

  public List<ParsedService> all() {
    return all;
  }

  public Optional<ParsedService> named(ObjectKey key) {
    return Optional.ofNullable(byKey.get(key));
  }

  /** Oldest first. */
  public List<ParsedService> of(IpAddress address) {
    return byAddress.getOrDefault(address, List.of());
  }

  /** The other Services that have this load-balancer IP, oldest first. */
  public List<ParsedService> sharing(IpAddress address, ParsedService parsed) {
    return of(address).stream()
        .filter(other -> !other.key().equals(parsed.key()))
        .filter(other -> other.hasLoadBalancerIp(address))
        .toList();
  }

  public List<ParsedService> withSharingKey(String key) {
    return bySharingKey.getOrDefault(key, List.of());
  }

  public List<ServiceAddresses> addressesOfServicesOn(IpAddress address) {
    return of(address).stream().map(ParsedService::addresses).toList();
  }
}
