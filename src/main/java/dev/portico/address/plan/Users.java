package dev.portico.address.plan;

import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The Services of a snapshot, oldest first, and who has or claims each address. */
final class Users {
  /** A Service, with its addresses parsed. */
  record User(Service service, AddressUse use) {
    ObjectKey key() {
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

  List<User> all() {
    return all;
  }

  Optional<User> named(ObjectKey key) {
    return Optional.ofNullable(byKey.get(key));
  }

  List<User> of(IpAddress address) {
    return byAddress.getOrDefault(address, List.of());
  }
}
