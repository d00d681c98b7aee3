package dev.portico.operator.loadbalancer;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Which load balancers are wanted. Nothing is torn down while one is. */
@Singleton
public final class LoadBalancerUsage {
  private final WatchCache<LoadBalancerClass> classes;
  private final PendingRouteTables pendingTables;
  private final CacheIndex<String, RouteTable> tablesByLoadBalancer;
  private final CacheIndex<String, RouteTable> frozenTablesByLoadBalancer;
  private final CacheIndex<Attachment, RouteTable> tablesByPlacement;

  LoadBalancerUsage(OperatorCaches caches, PendingRouteTables pendingTables) {
    this.classes = caches.classes();
    this.pendingTables = pendingTables;
    tablesByLoadBalancer = caches.tables().index(RouteTable::loadBalancers);
    frozenTablesByLoadBalancer =
        caches
            .tables()
            .index(table -> table.frozenBy().isPresent() ? table.loadBalancers() : Set.of());
    tablesByPlacement =
        caches
            .tables()
            .index(
                table ->
                    table.getSpec().attachments().stream()
                        .map(Attachment::withoutListeners)
                        .toList());
  }

  public boolean isWanted(String loadBalancer) {
    return isCertainlyWanted(loadBalancer) || pendingTables.mayWant(loadBalancer);
  }

  /**
   * One table for each Ingress. A temporary one counts only while the Ingress's own is missing, and
   * under that name, since cloud resources are named after it.
   */
  public List<RouteTable> tablesOn(String loadBalancer) {
    List<RouteTable> tables = tablesByLoadBalancer.get(loadBalancer);
    Set<ObjectKey> stored = tables.stream().map(ObjectKey::of).collect(Collectors.toSet());
    return tables.stream()
        .filter(table -> !table.temporary() || !stored.contains(table.sourceKey()))
        .map(table -> table.temporary() ? underSourceName(table) : table)
        .toList();
  }

  private static RouteTable underSourceName(RouteTable temporary) {
    RouteTable table = new RouteTable();
    table.setMetadata(
        temporary.getMetadata().edit().withName(temporary.sourceKey().name()).build());
    table.setSpec(temporary.getSpec());
    table.setStatus(temporary.getStatus());
    return table;
  }

  /** Whether a class or a stored table wants it. An event announces each change of that. */
  boolean isCertainlyWanted(String loadBalancer) {
    return tablesByLoadBalancer.any(loadBalancer).isPresent()
        || classes.get(loadBalancer).filter(ResolvedClass::sharesOne).isPresent();
  }

  List<Attachment> placements(LoadBalancerClass loadBalancerClass) {
    return ResolvedClass.placements(loadBalancerClass, tablesByPlacement.keys().stream());
  }

  /** Whether its class would make the object again. */
  boolean wouldBeRecreated(LoadBalancer loadBalancer) {
    return classes.get(loadBalancer.getSpec().loadBalancerClass()).stream()
        .flatMap(loadBalancerClass -> placements(loadBalancerClass).stream())
        .anyMatch(
            placement -> placement.loadBalancer().equals(loadBalancer.getMetadata().getName()));
  }

  Optional<Problem> frozenRoutes(String loadBalancer) {
    return frozenTablesByLoadBalancer.get(loadBalancer).stream()
        .min(Comparator.comparing(ObjectKey::of))
        .flatMap(RouteTable::frozenBy);
  }
}
