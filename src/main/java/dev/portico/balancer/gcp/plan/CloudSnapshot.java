package dev.portico.balancer.gcp.plan;

import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.routing.ClusterView;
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
 */
public record CloudSnapshot(
    LoadBalancer loadBalancer,
    List<RouteTable> tables,
    Map<String, Found> found,
    List<Found> shared,
    boolean sharedComplete,
    ClusterView cluster,
    Function<String, Map<String, Found>> objectsOf,
    BooleanSupplier routesMayBeMissing) {

  List<Found> instanceGroups() {
    return shared.stream()
        .filter(each -> each.kind() == CloudKind.INSTANCE_GROUP && each.isCreated())
        .sorted(Comparator.comparing(Found::name))
        .toList();
  }

  Optional<Found> find(String name) {
    return Optional.ofNullable(found.get(name));
  }

  Stream<Found> all(CloudKind kind) {
    return found.values().stream()
        .filter(each -> each.kind() == kind)
        .sorted(Comparator.comparing(Found::name));
  }
}
