package dev.portico.cli.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.IngressPlan;
import dev.portico.operator.ingress.translate.IngressTranslator;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.operator.routetable.status.RouteTableProgress;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.AffectedRivals;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.RouteTableIndex;
import dev.portico.tls.KeyPairCopy;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reconciles a store's Ingresses and classes, and writes what the operator would back into it. */
public final class OfflineOperator {

  private final ObjectStore cluster;
  private final Map<ObjectKey, List<Problem>> problems = new HashMap<>();
  private final List<Problem> classProblems = new ArrayList<>();

  private final Map<ObjectKey, Set<ObjectField>> references = new HashMap<>();
  private final RouteTableIndex index = new RouteTableIndex();

  /** The tables as the index has them, which the store need not. */
  private final Map<ObjectKey, RouteTable> indexed = new HashMap<>();

  /** Those that a later Ingress bears on, which a cluster would reconcile again too. */
  private final Set<ObjectKey> woken = new HashSet<>();

  public OfflineOperator(ObjectStore cluster) {
    this.cluster = cluster;
  }

  /** Reconciles everything. Call it again after any change to the store. */
  public void settle(Instant now) {
    cluster.all(RouteTable.class).stream()
        .map(ObjectKey::of)
        .filter(key -> cluster.find(Ingress.class, key).isEmpty())
        .forEach(this::release);
    IdentityHashMap<Ingress, Instant> created = new IdentityHashMap<>();
    cluster
        .all(Ingress.class)
        .forEach(
            each ->
                created.put(each, ParsedRouteTable.createdAt(IngressTranslator.unplaced(each))));
    List<Ingress> oldestFirst =
        cluster.all(Ingress.class).stream()
            .sorted(
                Comparator.comparing((Ingress each) -> requireNonNull(created.get(each)))
                    .thenComparing(ObjectKey::of))
            .toList();
    woken.clear();
    oldestFirst.forEach(ingress -> reconcile(ingress, now));
    oldestFirst.stream()
        .filter(ingress -> woken.contains(ObjectKey.of(ingress)))
        .forEach(ingress -> reconcile(ingress, now));
    classProblems.clear();
    cluster.all(LoadBalancerClass.class).forEach(each -> reconcile(each, now));
  }

  /** All of the Ingress's problems. A table's status lists only the first ones. */
  public List<Problem> problems(ObjectKey ingress) {
    return problems.getOrDefault(ingress, List.of());
  }

  /** The Services, Secrets and ConfigMaps that an Ingress or a class names, found or not. */
  public Set<ObjectField> references(ObjectKey ingressOrClass) {
    return references.getOrDefault(ingressOrClass, Set.of());
  }

  /** Those of all Ingresses and classes. */
  public List<ObjectField> references() {
    return references.values().stream().flatMap(Set::stream).distinct().toList();
  }

  public List<Problem> classProblems() {
    return List.copyOf(classProblems);
  }

  public List<RouteTable> tablesOn(String loadBalancer) {
    return cluster.tablesOn(loadBalancer).stream()
        .sorted(Comparator.comparing(ObjectKey::of))
        .toList();
  }

  private void reconcile(Ingress ingress, Instant now) {
    ObjectKey key = ObjectKey.of(ingress);
    woken.remove(key);
    Optional<RouteTable> previous = cluster.find(RouteTable.class, key);
    IngressPlan plan =
        IngressPlan.of(
                ingress,
                IngressAdoption.of(ingress, previous, cluster),
                previous,
                cluster,
                index,
                name -> true,
                now)
            .orElse(null);
    references.put(key, cluster.takeLookups());
    if (plan == null) {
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
    changed(Optional.ofNullable(indexed.put(key, table)), Optional.of(table));
  }

  private void reconcile(LoadBalancerClass loadBalancerClass, Instant now) {
    Stream<Attachment> asked =
        cluster.all(RouteTable.class).stream()
            .flatMap(table -> table.getSpec().attachments().stream());
    ResolvedClass plan =
        ResolvedClass.of(
            loadBalancerClass, ResolvedClass.placements(loadBalancerClass, asked), cluster, now);
    references.put(ObjectKey.of(loadBalancerClass), cluster.takeLookups());
    copy(plan.keyPairs());
    for (LoadBalancer planned : plan.loadBalancers()) {
      cluster
          .find(LoadBalancer.class, ObjectKey.of(planned))
          .ifPresentOrElse(
              stored -> stored.setSpec(planned.getSpec()), () -> cluster.store(planned));
    }
    classProblems.addAll(plan.problems());
  }

  private void changed(Optional<RouteTable> before, Optional<RouteTable> after) {
    index.update(before, after);
    if (!before.map(RouteTable::getSpec).equals(after.map(RouteTable::getSpec))) {
      AffectedRivals rivals =
          AffectedRivals.of(
              Stream.concat(before.stream(), after.stream()).toList(),
              index,
              cluster::loadBalancerClass);
      woken.addAll(rivals.routes());
      woken.addAll(rivals.status());
    }
  }

  private void release(ObjectKey key) {
    cluster.drop(RouteTable.class, key);
    changed(Optional.ofNullable(indexed.remove(key)), Optional.empty());
    problems.remove(key);
  }

  private void copy(Map<ObjectKey, TlsKeyPair> keyPairs) {
    keyPairs.forEach(
        (source, keyPair) ->
            cluster.store(KeyPairCopy.of(StoredNames.DEFAULT_NAMESPACE, source, keyPair)));
  }
}
