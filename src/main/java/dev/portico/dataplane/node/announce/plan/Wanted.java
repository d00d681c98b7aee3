package dev.portico.dataplane.node.announce.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.Age;
import dev.portico.address.plan.Announced;
import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pool;
import dev.portico.address.plan.Pools;
import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.plan.Mode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.Comparator;
import java.util.List;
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
      dev.portico.dataplane.node.plan.ExternalIps externalIps,
      Function<IpAddress, List<Service>> users,
      Function<ObjectKey, List<EndpointSlice>> slices) {

    public Optional<Wanted> wanted(IpAddress address) {
      if (pools.covering(address).isEmpty()) {
        return Optional.empty();
      }
      // The first in this order decides where the address goes, so that a later tenant's traffic
      // policy cannot take it away.
      List<Service> services =
          users.apply(address).stream()
              .sorted(
                  Comparator.comparing((Service each) -> !isBalanced(each, address))
                      .thenComparing(Age::of))
              .toList();
      List<Service> entitled = services.stream().filter(each -> has(each, address)).toList();
      Set<AddressUse.Port> ports =
          services.stream()
              .flatMap(each -> ports(each, address, entitled.contains(each)))
              .collect(Collectors.toUnmodifiableSet());
      return pools
          .covering(address)
          .filter(pool -> !entitled.isEmpty() && !ports.isEmpty())
          .map(
              pool ->
                  new Wanted(
                      ports,
                      pool.spec().announcement().interfaces(),
                      fitness(entitled.get(0), address, pool)));
    }

    private boolean has(Service service, IpAddress address) {
      return Announced.of(service, pools, users).stream()
          .anyMatch(each -> each.address().equals(address));
    }

    /** Where Portico is the proxy, its own verdict on an external IP holds. */
    private Stream<AddressUse.Port> ports(Service service, IpAddress address, boolean entitled) {
      boolean judgedHere = mode.serves(service) && !isBalanced(service, address);
      return service.getSpec().getPorts().stream()
          .filter(
              port -> judgedHere ? externalIps.allows(service, address.toString(), port) : entitled)
          .map(
              port ->
                  new AddressUse.Port(
                      requireNonNullElse(port.getProtocol(), "TCP"), port.getPort()));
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

    private static boolean isBalanced(Service service, IpAddress address) {
      return AddressUse.of(service).balanced().contains(address);
    }
  }
}
