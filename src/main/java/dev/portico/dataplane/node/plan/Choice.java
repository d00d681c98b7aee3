package dev.portico.dataplane.node.plan;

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
 * @param nearby the usable addresses that may be on this node, and so may reach themselves through
 *     its rules
 * @param readyHere how many are ready on this node
 */
public record Choice(
    List<IpPort> cluster,
    List<IpPort> local,
    List<IpPort> serving,
    List<Ip> nearby,
    int readyHere) {

  static Choice among(List<Candidate> all, NodeProfile node) {
    List<Candidate> ready = only(all, Candidate::ready);
    List<Candidate> draining = only(all, Candidate::isDraining);
    Predicate<Candidate> here = each -> each.nodeName().equals(node.name());
    List<Candidate> readyHere = only(ready, here);
    List<Candidate> serving = only(all, each -> each.ready() || each.serving());
    List<Ip> nearby = new ArrayList<>();
    for (Candidate each : all) {
      if ((each.ready() || each.isDraining()) && (here.test(each) || each.nodeName().isEmpty())) {
        nearby.add(each.address().ip());
      }
    }
    return new Choice(
        addresses(ready.isEmpty() ? draining : hinted(ready, node)),
        addresses(readyHere.isEmpty() ? only(draining, here) : readyHere),
        addresses(serving),
        List.copyOf(nearby),
        readyHere.size());
  }

  private static List<Candidate> hinted(List<Candidate> ready, NodeProfile node) {
    List<Candidate> forNode = naming(ready, Candidate::forNodes, node.name());
    List<Candidate> forZone = naming(ready, Candidate::forZones, node.zone());
    return !forNode.isEmpty() ? forNode : !forZone.isEmpty() ? forZone : ready;
  }

  /** Hints count only if every endpoint has one. */
  private static List<Candidate> naming(
      List<Candidate> ready, Function<Candidate, List<String>> hint, String name) {
    return only(ready, each -> hint.apply(each).isEmpty()).isEmpty()
        ? only(ready, each -> hint.apply(each).contains(name))
        : List.of();
  }

  private static List<Candidate> only(List<Candidate> candidates, Predicate<Candidate> test) {
    List<Candidate> kept = new ArrayList<>(candidates);
    kept.removeIf(test.negate());
    return kept;
  }

  private static List<IpPort> addresses(List<Candidate> candidates) {
    return List.copyOf(candidates.stream().map(Candidate::address).toList());
  }
}
