package dev.portico.dataplane.node.announce.plan;

import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.Announced;
import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pool;
import dev.portico.address.plan.Pools;
import dev.portico.address.plan.Users;
import dev.portico.address.plan.Users.User;
import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.plan.ExternalIps;
import dev.portico.dataplane.node.plan.Mode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.net.InetAddress;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An address that some node should announce.
 *
 * @param interfaces those that its pool names
 * @param fitness STANDBY, or why this node may not
 */
public record Wanted(Set<AddressUse.Port> ports, List<String> interfaces, Standing fitness) {

  /**
   * One node's view of the cluster.
   *
   * @param users the Services by {@link AddressUse#addressesOf}
   */
  public record Snapshot(
      Optional<Node> node,
      Mode mode,
      Pools pools,
      ExternalIps externalIps,
      Function<IpAddress, List<Service>> users,
      Function<ObjectKey, List<EndpointSlice>> slices) {

    /** Those of the addresses that are wanted. Any outside the pools costs next to nothing. */
    public Map<InetAddress, Wanted> wanted(Collection<IpAddress> addresses) {
      List<IpAddress> pooled =
          addresses.stream().filter(each -> pools.covering(each).isPresent()).toList();
      Users all = Users.on(pooled, users);
      Map<IpAddress, Set<ObjectKey>> entitled = new HashMap<>();
      for (User user : all.all()) {
        for (Announced each : Announced.of(user.service(), pools, all)) {
          entitled.computeIfAbsent(each.address(), unused -> new HashSet<>()).add(user.key());
        }
      }
      Map<InetAddress, Wanted> found = new HashMap<>();
      entitled.forEach(
          (address, services) ->
              wanted(address, all.of(address), services)
                  .ifPresent(each -> found.put(address.toInetAddress(), each)));
      return found;
    }

    private Optional<Wanted> wanted(
        IpAddress address, List<User> sharers, Set<ObjectKey> entitled) {
      Set<AddressUse.Port> ports =
          sharers.stream()
              .flatMap(each -> ports(each, address, entitled.contains(each.key())))
              .collect(Collectors.toUnmodifiableSet());
      if (ports.isEmpty()) {
        return Optional.empty();
      }
      // One Service decides where the address goes, so that a later tenant's traffic policy cannot
      // take it away.
      User decider =
          sharers.stream()
              .filter(each -> entitled.contains(each.key()))
              .min(
                  Comparator.comparing((User each) -> !isBalanced(each, address))
                      .thenComparing(each -> each.use().age()))
              .orElseThrow();
      Pool pool = pools.covering(address).orElseThrow();
      return Optional.of(
          new Wanted(
              ports,
              pool.spec().announcement().interfaces(),
              fitness(decider.service(), address, pool)));
    }

    /** Where Portico is the proxy, its own verdict on an external IP holds. */
    private Stream<AddressUse.Port> ports(User user, IpAddress address, boolean entitled) {
      Service service = user.service();
      boolean judgedHere = mode.serves(service) && !isBalanced(user, address);
      String text = address.toString();
      return service.getSpec().getPorts().stream()
          .filter(port -> judgedHere ? externalIps.allows(service, text, port) : entitled)
          .map(AddressUse.Port::of);
    }

    private Standing fitness(Service service, IpAddress address, Pool pool) {
      if (node.isEmpty() || !Eligibility.isSelected(node.get(), pool)) {
        return Standing.NOT_SELECTED;
      }
      return !"Local".equals(service.getSpec().getExternalTrafficPolicy())
              || Eligibility.hasEndpoint(
                  node.get().getMetadata().getName(), address, slices.apply(ObjectKey.of(service)))
          ? Standing.STANDBY
          : Standing.NO_LOCAL_ENDPOINT;
    }

    private static boolean isBalanced(User user, IpAddress address) {
      return user.use().balanced().contains(address);
    }
  }
}
