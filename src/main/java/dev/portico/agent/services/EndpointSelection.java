package dev.portico.agent.services;

import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The endpoints that one node chooses for one Service port. Every list is sorted.
 *
 * @param cluster for the policy Cluster; empty only if no node has a usable endpoint
 * @param local for the policy Local
 * @param serving those that may keep the UDP flows that they have
 * @param nearby the usable addresses that may be on this node, and so need a hairpin rule
 * @param readyHere how many are ready on this node
 */
public record EndpointSelection(
    List<IpPort> cluster,
    List<IpPort> local,
    List<IpPort> serving,
    List<IpAddress> nearby,
    int readyHere) {

  static EndpointSelection among(List<CandidateEndpoint> all, NodeProfile node) {
    List<CandidateEndpoint> ready = only(all, CandidateEndpoint::ready);
    List<CandidateEndpoint> draining = only(all, CandidateEndpoint::isDraining);
    Predicate<CandidateEndpoint> here = each -> each.nodeName().equals(node.name());
    List<CandidateEndpoint> readyHere = only(ready, here);
    List<CandidateEndpoint> serving = only(all, each -> each.ready() || each.serving());
    List<IpAddress> nearby = new ArrayList<>();
    for (CandidateEndpoint each : all) {
      if ((each.ready() || each.isDraining()) && (here.test(each) || each.nodeName().isEmpty())) {
        nearby.add(each.address().ip());
      }
    }
    return new EndpointSelection(
        addresses(ready.isEmpty() ? draining : hinted(ready, node)),
        addresses(readyHere.isEmpty() ? only(draining, here) : readyHere),
        addresses(serving),
        List.copyOf(nearby),
        readyHere.size());
  }

  private static List<CandidateEndpoint> hinted(List<CandidateEndpoint> ready, NodeProfile node) {
    List<CandidateEndpoint> forNode = naming(ready, CandidateEndpoint::forNodes, node.name());
    List<CandidateEndpoint> forZone = naming(ready, CandidateEndpoint::forZones, node.zone());
    return !forNode.isEmpty() ? forNode : !forZone.isEmpty() ? forZone : ready;
  }

  /** Hints count only if every endpoint has one. */
  private static List<CandidateEndpoint> naming(
      List<CandidateEndpoint> ready, Function<CandidateEndpoint, List<String>> hint, String name) {
    return ready.stream().noneMatch(each -> hint.apply(each).isEmpty())
        ? only(ready, each -> hint.apply(each).contains(name))
        : List.of();
  }

  private static List<CandidateEndpoint> only(
      List<CandidateEndpoint> candidates, Predicate<CandidateEndpoint> test) {
    return candidates.stream().filter(test).toList();
  }

  private static List<IpPort> addresses(List<CandidateEndpoint> candidates) {
    return List.copyOf(candidates.stream().map(CandidateEndpoint::address).toList());
  }
}
