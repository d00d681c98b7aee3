package dev.portico.cli.plan;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.operator.ingress.translate.IngressPlan;
import dev.portico.operator.ingress.translate.IngressTranslator;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.operator.routetable.status.RouteTableProgress;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.RouteKey;
import dev.portico.tls.KeyPairCopy;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reconciles a store's Ingresses and classes, and writes what the operator would back into it. */
public final class OfflineOperator {

  private final ObjectStore cluster;
  private final Map<ObjectKey, List<Problem>> problems = new HashMap<>();
  private final List<Problem> classProblems = new ArrayList<>();

  /** Every table that has ever claimed the route. Readers filter out those that no longer do. */
  private final Map<RouteKey, Set<ObjectKey>> tablesByRoute = new HashMap<>();

  private final Map<ObjectKey, Set<RouteKey>> routesByTable = new HashMap<>();

  public OfflineOperator(ObjectStore cluster) {
    this.cluster = cluster;
  }

  /** Reconciles everything. Call it again after any change to the store. */
  public void settle(Instant now) {
    cluster.all(RouteTable.class).stream()
        .map(ObjectKey::of)
        .filter(key -> cluster.find(Ingress.class, key).isEmpty())
        .forEach(this::release);
    List<Ingress> oldestFirst =
        cluster.all(Ingress.class).stream()
            .sorted(
                Comparator.comparing(
                        (Ingress each) ->
                            ParsedRouteTable.createdAt(IngressTranslator.unplaced(each)))
                    .thenComparing(ObjectKey::of))
            .toList();
    // In a cluster, a change to a conflicting Ingress would trigger this second round.
    oldestFirst.forEach(ingress -> reconcile(ingress, now));
    oldestFirst.forEach(ingress -> reconcile(ingress, now));
    classProblems.clear();
    cluster.all(LoadBalancerClass.class).forEach(each -> reconcile(each, now));
  }

  /** All of the Ingress's problems. A table's status lists only the first ones. */
  public List<Problem> problems(ObjectKey ingress) {
    return problems.getOrDefault(ingress, List.of());
  }

  public List<Problem> classProblems() {
    return List.copyOf(classProblems);
  }

  public List<RouteTable> tablesOn(String loadBalancer) {
    return cluster.all(RouteTable.class).stream()
        .filter(table -> table.loadBalancers().contains(loadBalancer))
        .sorted(Comparator.comparing(ObjectKey::of))
        .toList();
  }

  private void reconcile(Ingress ingress, Instant now) {
    ObjectKey key = ObjectKey.of(ingress);
    Optional<RouteTable> previous = cluster.find(RouteTable.class, key);
    IngressOwnership adoption = IngressAdoption.of(ingress, cluster);
    IngressPlan plan;
    if (adoption instanceof IngressOwnership.Ours ours) {
      plan =
          IngressPlan.serving(
              ingress,
              ours.loadBalancerClass(),
              previous,
              cluster,
              this::tablesClaiming,
              name -> true,
              now);
    } else if (adoption instanceof IngressOwnership.Frozen frozen) {
      plan = IngressPlan.frozen(ingress, frozen.problem(), previous, cluster, name -> true, now);
    } else if (adoption instanceof IngressOwnership.Contested contested) {
      plan = IngressPlan.frozen(ingress, contested.problem(), previous, cluster, name -> true, now);
    } else {
      release(key);
      problems.put(key, IngressAdoption.ingressGceConflict(ingress, cluster).stream().toList());
      return;
    }
    RouteTable table = plan.table();
    // A plan shows the final state, so drop the claims on a load balancer that is being left.
    RouteTableSpec spec = table.getSpec();
    table.setSpec(
        spec.with(
            spec.source(),
            spec.claims().stream()
                .filter(claim -> table.isMeantFor(claim.loadBalancer()))
                .toList()));
    table.setStatus(
        new RouteTableProgress(table, plan.hosts(), Optional.empty(), Optional.empty(), 0)
            .status(plan.problems(), now));
    copy(plan.keyPairs());
    cluster.store(table);
    problems.put(key, plan.problems());
    Set<RouteKey> asked = RouteKey.of(table);
    routesByTable.put(key, asked);
    asked.forEach(
        route -> tablesByRoute.computeIfAbsent(route, unused -> new TreeSet<>()).add(key));
  }

  private void reconcile(LoadBalancerClass loadBalancerClass, Instant now) {
    Stream<Attachment> asked =
        cluster.all(RouteTable.class).stream()
            .flatMap(table -> table.getSpec().attachments().stream());
    ResolvedClass plan =
        ResolvedClass.of(
            loadBalancerClass, ResolvedClass.placements(loadBalancerClass, asked), cluster, now);
    copy(plan.keyPairs());
    for (LoadBalancer planned : plan.loadBalancers()) {
      cluster
          .find(LoadBalancer.class, ObjectKey.of(planned))
          .ifPresentOrElse(
              stored -> stored.setSpec(planned.getSpec()), () -> cluster.store(planned));
    }
    classProblems.addAll(plan.problems());
  }

  private List<RouteTable> tablesClaiming(RouteKey route) {
    return tablesByRoute.getOrDefault(route, Set.of()).stream()
        .filter(key -> routesByTable.getOrDefault(key, Set.of()).contains(route))
        .flatMap(key -> cluster.find(RouteTable.class, key).stream())
        .toList();
  }

  private void release(ObjectKey key) {
    cluster.drop(RouteTable.class, key);
    routesByTable.remove(key);
    problems.remove(key);
  }

  private void copy(Map<ObjectKey, TlsKeyPair> keyPairs) {
    keyPairs.forEach(
        (source, keyPair) ->
            cluster.store(KeyPairCopy.of(StoredNames.DEFAULT_NAMESPACE, source, keyPair)));
  }
}
