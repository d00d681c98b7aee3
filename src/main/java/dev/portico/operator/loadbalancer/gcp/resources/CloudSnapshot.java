package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.routing.ClusterView;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * All that one load balancer's plan is made from.
 *
 * @param found its own objects, by name
 * @param shared the firewall rule and the instance groups that it should use, as far as they exist
 * @param sharedComplete whether each of those exists
 * @param cluster for the Secrets that tables name
 * @param objectsOf another load balancer's objects, by its name
 * @param routesMayBeMissing whether an Ingress without a table may want this load balancer
 * @param switchDelay how long a change is taken to need to reach all of the cloud's proxies
 */
public record CloudSnapshot(
    LoadBalancer loadBalancer,
    List<RouteTable> tables,
    Map<String, ObservedObject> found,
    List<ObservedObject> shared,
    boolean sharedComplete,
    ClusterView cluster,
    Function<String, Map<String, ObservedObject>> objectsOf,
    BooleanSupplier routesMayBeMissing,
    Instant now,
    Duration switchDelay) {

  List<ObservedObject> instanceGroups() {
    return shared.stream()
        .filter(each -> each.kind() == CloudKind.INSTANCE_GROUP && each.isCreated())
        .sorted(Comparator.comparing(ObservedObject::name))
        .toList();
  }

  Optional<ObservedObject> find(String name) {
    return Optional.ofNullable(found.get(name));
  }

  Stream<ObservedObject> all(CloudKind kind) {
    return found.values().stream()
        .filter(each -> each.kind() == kind)
        .sorted(Comparator.comparing(ObservedObject::name));
  }

  /** The forwarding rules, without the objects that only read one. */
  Stream<ObservedObject> rules() {
    return all(CloudKind.FORWARDING_RULE).filter(each -> !each.isReader());
  }

  /** Whether the status last named this resource as serving. The status survives a lost object. */
  boolean wasServing(String name) {
    return loadBalancer.statusOrEmpty().cloudOrNone().annotations().values().stream()
        .anyMatch(names -> List.of(names.split(",", -1)).contains(name));
  }
}
