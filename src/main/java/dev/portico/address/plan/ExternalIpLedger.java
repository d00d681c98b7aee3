package dev.portico.address.plan;

import dev.portico.api.ObjectKey;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The verdicts of {@link ExternalIpRules}, kept current one change at a time. A Service's change
 * costs only as much as there are Services on the same address and port. Not thread-safe.
 */
public final class ExternalIpLedger {
  private record Socket(IpAddress address, AddressUse.Port port) {}

  private final Map<ObjectKey, AddressUse> uses = new HashMap<>();
  private final Map<Socket, Set<AddressUse>> users = new HashMap<>();
  private final Map<Socket, ObjectKey> served = new HashMap<>();
  private Pools pools = Pools.NONE;

  public boolean isServed(ObjectKey service, IpAddress address, AddressUse.Port port) {
    return service.equals(served.get(new Socket(address, port)));
  }

  /** Returns the Services whose verdict changed. No use means that the Service is gone. */
  public Set<ObjectKey> update(ObjectKey service, Optional<AddressUse> use) {
    Optional<AddressUse> after = use.filter(each -> !each.addresses().isEmpty());
    Optional<AddressUse> before = Optional.ofNullable(uses.remove(service));
    Set<Socket> touched = new HashSet<>();
    if (before.isPresent()) {
      for (Socket socket : sockets(before.get())) {
        touched.add(socket);
        users.computeIfPresent(
            socket,
            (unused, those) -> those.remove(before.get()) && those.isEmpty() ? null : those);
      }
    }
    if (after.isPresent()) {
      uses.put(service, after.get());
      for (Socket socket : sockets(after.get())) {
        touched.add(socket);
        users.computeIfAbsent(socket, unused -> new HashSet<>(2)).add(after.get());
      }
    }
    return judge(touched);
  }

  /** Returns the Services whose verdict changed. */
  public Set<ObjectKey> update(Pools next) {
    if (next.equals(pools)) {
      return Set.of();
    }
    pools = next;
    return judge(users.keySet());
  }

  private Set<ObjectKey> judge(Set<Socket> sockets) {
    Set<ObjectKey> changed = new HashSet<>();
    for (Socket socket : sockets) {
      ObjectKey now = servedOn(socket).orElse(null);
      ObjectKey before = now == null ? served.remove(socket) : served.put(socket, now);
      if (!Objects.equals(before, now)) {
        Stream.of(before, now).filter(Objects::nonNull).forEach(changed::add);
      }
    }
    return changed;
  }

  private Optional<ObjectKey> servedOn(Socket socket) {
    IpAddress address = socket.address();
    return ExternalIpRules.holder(
            address, socket.port(), users.getOrDefault(socket, Set.of()).stream(), pools)
        .map(uses::get)
        .filter(holder -> holder.external().contains(address))
        .map(AddressUse::service)
        .filter(holder -> ExternalIpRules.isAllowed(address, holder.namespace(), pools));
  }

  private static List<Socket> sockets(AddressUse use) {
    return use.addresses().stream()
        .flatMap(address -> use.ports().stream().map(port -> new Socket(address, port)))
        .toList();
  }
}
