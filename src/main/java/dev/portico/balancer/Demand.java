package dev.portico.balancer;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Which load balancers are wanted. Nothing is torn down while one is. */
@Singleton
public final class Demand {
  private final WatchCache<LoadBalancerClass> classes;
  private final UnwrittenRoutes unwritten;
  private final Index<String, RouteTable> tablesByLoadBalancer;
  private final Index<String, RouteTable> frozenTablesByLoadBalancer;
  private final Index<Placement, RouteTable> tablesByPlacement;

  Demand(OperatorCaches caches, UnwrittenRoutes unwritten) {
    this.classes = caches.classes();
    this.unwritten = unwritten;
    tablesByLoadBalancer = caches.tables().index(RouteTable::loadBalancers);
    frozenTablesByLoadBalancer =
        caches
            .tables()
            .index(table -> table.frozenBy().isPresent() ? table.loadBalancers() : Set.of());
    tablesByPlacement =
        caches.tables().index(table -> Stream.ofNullable(table.getSpec().placement()).toList());
  }

  public boolean isWanted(String loadBalancer) {
    return isCertainlyWanted(loadBalancer) || unwritten.mayWant(loadBalancer);
  }

  public List<RouteTable> tablesOn(String loadBalancer) {
    return tablesByLoadBalancer.get(loadBalancer);
  }

  /** An answer that changes only with a class or a table, and so with an event. */
  boolean isCertainlyWanted(String loadBalancer) {
    return tablesByLoadBalancer.any(loadBalancer).isPresent()
        || classes.get(loadBalancer).filter(ClassPlan::sharesOne).isPresent();
  }

  List<Placement> placements(LoadBalancerClass loadBalancerClass) {
    return ClassPlan.placements(loadBalancerClass, tablesByPlacement.keys().stream());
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
