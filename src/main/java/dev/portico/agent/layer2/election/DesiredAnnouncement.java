package dev.portico.agent.layer2.election;

import dev.portico.agent.services.ExternalIpFilter;
import dev.portico.agent.services.ServicePlan;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.api.core.Nodes;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AnnouncedAddress;
import dev.portico.pool.NodeEligibility;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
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
 * @param eligibility STANDBY or CORDONED, or why this node may not
 * @param preferredNodes those with endpoints of the most Services that share it, if that matters
 */
public record DesiredAnnouncement(
    Set<ServiceAddresses.Port> ports,
    List<String> interfaces,
    AnnouncerRole eligibility,
    Set<String> preferredNodes) {

  /** Whether a node that serves more of the address's Services than this one can announce it. */
  public boolean isBetterServedElsewhere(IpAddress address, String node, PeerView peers) {
    return !preferredNodes.contains(node)
        && peers.renewing().stream()
            .filter(peer -> preferredNodes.contains(peer.node()))
            .anyMatch(
                peer -> peer.roleFor(address).answers() || peer.roleFor(address).isCandidate());
  }

  /**
   * One node's view of the cluster.
   *
   * @param byAddress the Services by {@link ServiceAddresses#addressesOf}
   */
  public record Snapshot(
      Optional<Node> node,
      NodeAgentSpec.Mode mode,
      ActivePools pools,
      ExternalIpFilter externalIps,
      Function<IpAddress, List<Service>> byAddress,
      Function<ObjectKey, List<EndpointSlice>> slices) {

    /** The active and the requested addresses of the Layer2 pools that select this node. */
    public AddressSet pooled() {
      return pools.all().stream()
          .filter(
              pool ->
                  pool.isAnnounced()
                      && node.isPresent()
                      && NodeEligibility.isSelected(node.get(), pool))
          .map(pool -> pool.addresses().plus(AddressSet.parse(pool.spec().addresses())))
          .reduce(AddressSet.EMPTY, AddressSet::plus);
    }

    /** The addresses to announce among these. Those outside the pools are skipped cheaply. */
    public Map<IpAddress, DesiredAnnouncement> wanted(Collection<IpAddress> addresses) {
      List<IpAddress> covered =
          addresses.stream().filter(each -> pools.covering(each).isPresent()).toList();
      ServicesByAddress all = ServicesByAddress.using(covered, byAddress);
      Map<IpAddress, Set<ObjectKey>> entitled = new HashMap<>();
      for (ParsedService parsed : all.all()) {
        for (AnnouncedAddress each : AnnouncedAddress.of(parsed.service(), pools, all)) {
          entitled.computeIfAbsent(each.address(), unused -> new HashSet<>()).add(parsed.key());
        }
      }
      Map<IpAddress, DesiredAnnouncement> found = new HashMap<>();
      entitled.forEach(
          (address, services) ->
              wanted(address, all.of(address), services)
                  .ifPresent(each -> found.put(address, each)));
      return found;
    }

    private Optional<DesiredAnnouncement> wanted(
        IpAddress address, List<ParsedService> sharers, Set<ObjectKey> entitled) {
      Set<ServiceAddresses.Port> ports =
          sharers.stream()
              .flatMap(each -> ports(each, address, entitled.contains(each.key())))
              .collect(Collectors.toUnmodifiableSet());
      if (ports.isEmpty()) {
        return Optional.empty();
      }
      // The oldest Service decides which nodes may have the address, so that a later tenant's
      // traffic policy cannot take it away. If no node can serve that Service, the next one
      // decides.
      List<ParsedService> entitledServices =
          sharers.stream().filter(each -> entitled.contains(each.key())).toList();
      List<ParsedService> balanced =
          entitledServices.stream().filter(each -> each.hasLoadBalancerIp(address)).toList();
      ParsedService decider =
          balanced.stream()
              .min(
                  Comparator.comparing(
                          (ParsedService each) ->
                              localNodes(each.service(), address).filter(Set::isEmpty).isPresent())
                      .thenComparing(each -> each.addresses().age()))
              .orElseGet(() -> entitledServices.get(0));
      ActivePool pool = pools.covering(address).orElseThrow();
      return Optional.of(
          new DesiredAnnouncement(
              ports,
              pool.spec().announcement().interfaces(),
              eligibility(decider.service(), address, pool),
              balanced.size() > 1 ? preferredNodes(balanced, address) : Set.of()));
    }

    /** Each Local Service narrows the choice, oldest first, unless that would leave no node. */
    private Set<String> preferredNodes(List<ParsedService> sharers, IpAddress address) {
      Set<String> preferred = Set.of();
      for (ParsedService sharer : sharers) {
        Set<String> nodes = new HashSet<>(localNodes(sharer.service(), address).orElse(Set.of()));
        if (!preferred.isEmpty()) {
          nodes.retainAll(preferred);
        }
        preferred = nodes.isEmpty() ? preferred : nodes;
      }
      return preferred;
    }

    /** The nodes that can serve a Service whose policy is Local. Empty if any node can serve it. */
    private Optional<Set<String>> localNodes(Service service, IpAddress address) {
      return ServiceAddresses.hasLocalPolicy(service)
          ? Optional.of(
              NodeEligibility.nodesWithEndpoints(address, slices.apply(ObjectKey.of(service))))
          : Optional.empty();
    }

    /** Where Portico is the Service's proxy, this agent's own filter decides on external IPs. */
    private Stream<ServiceAddresses.Port> ports(
        ParsedService parsed, IpAddress address, boolean entitled) {
      Service service = parsed.service();
      boolean judgedHere =
          ServicePlan.isServed(service, mode) && !parsed.hasLoadBalancerIp(address);

      return service.getSpec().getPorts().stream()
          .filter(port -> judgedHere ? externalIps.allows(service, address, port) : entitled)
          .map(ServiceAddresses.Port::of);
    }

    private AnnouncerRole eligibility(Service service, IpAddress address, ActivePool pool) {
      if (node.isEmpty() || !NodeEligibility.isSelected(node.get(), pool)) {
        return AnnouncerRole.NOT_SELECTED;
      }
      String name = node.get().getMetadata().getName();
      if (localNodes(service, address).filter(nodes -> !nodes.contains(name)).isPresent()) {
        return AnnouncerRole.NO_LOCAL_ENDPOINT;
      }
      return Nodes.isCordoned(node.get()) ? AnnouncerRole.CORDONED : AnnouncerRole.STANDBY;
    }
  }
}
