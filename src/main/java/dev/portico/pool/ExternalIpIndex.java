package dev.portico.pool;

import static java.util.Objects.requireNonNullElse;

import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectKey;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The results of {@link ExternalIpRules}, updated one change at a time. The cost of a change
 * depends only on the number of Services on the same address and port. Not thread-safe.
 */
public final class ExternalIpIndex {
  private record Socket(IpAddress address, ServiceAddresses.Port port) {}

  private final Map<ObjectKey, ServiceAddresses> byService = new HashMap<>();
  private final Map<Socket, Set<ServiceAddresses>> bySocket = new HashMap<>();
  private final Map<Socket, ObjectKey> served = new HashMap<>();
  private final Map<Socket, Set<ObjectKey>> outranked = new HashMap<>();
  private ActivePools pools = ActivePools.NONE;

  public boolean isServed(ObjectKey service, IpAddress address, ServiceAddresses.Port port) {
    return service.equals(served.get(new Socket(address, port)));
  }

  /** Whether the Service shares this load-balancer address with one that holds the port. */
  public boolean isOutranked(ObjectKey service, IpAddress address, ServiceAddresses.Port port) {
    return outranked.getOrDefault(new Socket(address, port), Set.of()).contains(service);
  }

  /** Returns the Services whose verdict changed. Pass empty for a deleted Service. */
  public Set<ObjectKey> update(ObjectKey service, Optional<ServiceAddresses> addresses) {
    Optional<ServiceAddresses> after = addresses.filter(each -> !each.all().isEmpty());
    Optional<ServiceAddresses> before = Optional.ofNullable(byService.remove(service));
    Set<Socket> touched = new HashSet<>();
    if (before.isPresent()) {
      for (Socket socket : sockets(before.get())) {
        touched.add(socket);
        bySocket.computeIfPresent(
            socket,
            (unused, those) -> those.remove(before.get()) && those.isEmpty() ? null : those);
      }
    }
    if (after.isPresent()) {
      byService.put(service, after.get());
      for (Socket socket : sockets(after.get())) {
        touched.add(socket);
        bySocket.computeIfAbsent(socket, unused -> new HashSet<>(2)).add(after.get());
      }
    }
    return evaluate(touched);
  }

  /** Returns the Services whose verdict changed. */
  public Set<ObjectKey> update(ActivePools next) {
    if (next.equals(pools)) {
      return Set.of();
    }
    pools = next;
    return evaluate(bySocket.keySet());
  }

  private Set<ObjectKey> evaluate(Set<Socket> sockets) {
    Set<ObjectKey> changed = new HashSet<>();
    for (Socket socket : sockets) {
      ObjectKey now = servedOn(socket).orElse(null);
      ObjectKey before = now == null ? served.remove(socket) : served.put(socket, now);
      if (!Objects.equals(before, now)) {
        Stream.of(before, now).filter(Objects::nonNull).forEach(changed::add);
      }
      Set<ObjectKey> losers = outrankedOn(socket);
      Set<ObjectKey> earlier =
          requireNonNullElse(
              losers.isEmpty() ? outranked.remove(socket) : outranked.put(socket, losers),
              Set.of());
      Stream.concat(earlier.stream(), losers.stream())
          .filter(each -> earlier.contains(each) != losers.contains(each))
          .forEach(changed::add);
    }
    return changed;
  }

  private Set<ObjectKey> outrankedOn(Socket socket) {
    IpAddress address = socket.address();
    Set<ServiceAddresses> claimants = bySocket.getOrDefault(socket, Set.of());
    if (claimants.size() < 2 || pools.covering(address).isEmpty()) {
      return Set.of();
    }
    Optional<ObjectKey> holder =
        ExternalIpRules.holder(address, socket.port(), claimants.stream(), pools);
    return claimants.stream()
        .filter(each -> each.loadBalancerIps().contains(address))
        .map(ServiceAddresses::service)
        .filter(each -> !holder.equals(Optional.of(each)))
        .collect(Collectors.toSet());
  }

  private Optional<ObjectKey> servedOn(Socket socket) {
    IpAddress address = socket.address();
    return ExternalIpRules.holder(
            address, socket.port(), bySocket.getOrDefault(socket, Set.of()).stream(), pools)
        .map(byService::get)
        .filter(holder -> holder.external().contains(address))
        .map(ServiceAddresses::service)
        .filter(holder -> ExternalIpRules.isAllowed(address, holder.namespace(), pools));
  }

  private static List<Socket> sockets(ServiceAddresses addresses) {
    return addresses.all().stream()
        .flatMap(address -> addresses.ports().stream().map(port -> new Socket(address, port)))
        .toList();
  }
}
