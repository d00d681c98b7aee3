package dev.portico.address.plan;

import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The Services of a snapshot, oldest first, and who has or claims each address. */
public final class Users {
  /** A Service, with its addresses parsed. */
  public record User(Service service, AddressUse use) {
    public ObjectKey key() {
      return use.service();
    }
  }

  private final List<User> all;
  private final Map<ObjectKey, User> byKey = new HashMap<>();
  private final Map<IpAddress, List<User>> byAddress = new HashMap<>();

  Users(List<Service> services) {
    all =
        services.stream()
            .map(service -> new User(service, AddressUse.of(service)))
            .sorted(Comparator.comparing(user -> user.use().age()))
            .toList();
    for (User user : all) {
      byKey.put(user.key(), user);
      for (IpAddress address : user.use().addresses()) {
        byAddress.computeIfAbsent(address, unused -> new ArrayList<>()).add(user);
      }
    }
  }

  /**
   * Those that have or claim one of these addresses.
   *
   * @param index of all Services by {@link AddressUse#addressesOf}
   */
  public static Users on(
      Collection<IpAddress> addresses, Function<IpAddress, List<Service>> index) {
    Map<ObjectKey, Service> found = new HashMap<>();
    for (IpAddress address : addresses) {
      index.apply(address).forEach(service -> found.put(ObjectKey.of(service), service));
    }
    return new Users(List.copyOf(found.values()));
  }

  public List<User> all() {
    return all;
  }

  Optional<User> named(ObjectKey key) {
    return Optional.ofNullable(byKey.get(key));
  }

  /** Oldest first. */
  public List<User> of(IpAddress address) {
    return byAddress.getOrDefault(address, List.of());
  }

  List<AddressUse> usesOf(IpAddress address) {
    return of(address).stream().map(User::use).toList();
  }
}
