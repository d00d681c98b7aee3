package dev.portico.offline;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.ingress.translate.Adoption;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.IngressPlan;
import dev.portico.ingress.translate.Progress;
import dev.portico.ingress.translate.Translator;
import dev.portico.routing.Member;
import dev.portico.routing.Slot;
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

  /** Every table that has ever asked for the slot. */
  private final Map<Slot, Set<ObjectKey>> askers = new HashMap<>();

  private final Map<ObjectKey, Set<Slot>> slots = new HashMap<>();

  public OfflineOperator(ObjectStore cluster) {
    this.cluster = cluster;
  }

  /** Call it again after any change to the store. */
  public void settle(Instant now) {
    cluster.all(RouteTable.class).stream()
        .map(ObjectKey::of)
        .filter(key -> cluster.find(Ingress.class, key).isEmpty())
        .forEach(this::release);
    List<Ingress> oldestFirst =
        cluster.all(Ingress.class).stream()
            .sorted(
                Comparator.comparing((Ingress each) -> Member.createdAt(Translator.unplaced(each)))
                    .thenComparing(ObjectKey::of))
            .toList();
    // The second round is the one that rivals' changes trigger.
    oldestFirst.forEach(ingress -> reconcile(ingress, now));
    oldestFirst.forEach(ingress -> reconcile(ingress, now));
    classProblems.clear();
    cluster.all(LoadBalancerClass.class).forEach(each -> reconcile(each, now));
  }

  /** All of them, where a table's status has only the first. */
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
    Adoption adoption = ClassSelection.of(ingress, cluster);
    IngressPlan plan;
    if (adoption instanceof Adoption.Ours ours) {
      plan =
          IngressPlan.serving(
              ingress, ours.loadBalancerClass(), previous, cluster, this::askingFor, now);
    } else if (adoption instanceof Adoption.Frozen frozen) {
      plan = IngressPlan.frozen(ingress, frozen.problem(), previous, cluster, now);
    } else if (adoption instanceof Adoption.Contested contested) {
      plan = IngressPlan.frozen(ingress, contested.problem(), previous, cluster, now);
    } else {
      release(key);
      problems.put(key, ClassSelection.rivalry(ingress, cluster).stream().toList());
      return;
    }
    RouteTable table = plan.table();
    table.setStatus(
        new Progress(table, plan.hosts(), List.of(), Optional.empty())
            .status(plan.problems(), now));
    copy(plan.keyPairs());
    cluster.store(table);
    problems.put(key, plan.problems());
    Set<Slot> asked = Slot.of(table);
    slots.put(key, asked);
    asked.forEach(slot -> askers.computeIfAbsent(slot, unused -> new TreeSet<>()).add(key));
  }

  private void reconcile(LoadBalancerClass loadBalancerClass, Instant now) {
    Stream<RouteTableSpec.Placement> asked =
        cluster.all(RouteTable.class).stream()
            .flatMap(table -> Stream.ofNullable(table.getSpec().placement()));
    ClassPlan plan =
        ClassPlan.of(
            loadBalancerClass, ClassPlan.placements(loadBalancerClass, asked), cluster, now);
    copy(plan.keyPairs());
    for (LoadBalancer planned : plan.loadBalancers()) {
      cluster
          .find(LoadBalancer.class, ObjectKey.of(planned))
          .ifPresentOrElse(
              stored -> stored.setSpec(planned.getSpec()), () -> cluster.store(planned));
    }
    classProblems.addAll(plan.problems());
  }

  private List<RouteTable> askingFor(Slot slot) {
    return askers.getOrDefault(slot, Set.of()).stream()
        .filter(key -> slots.getOrDefault(key, Set.of()).contains(slot))
        .flatMap(key -> cluster.find(RouteTable.class, key).stream())
        .toList();
  }

  private void release(ObjectKey key) {
    cluster.drop(RouteTable.class, key);
    slots.remove(key);
    problems.remove(key);
  }

  private void copy(Map<ObjectKey, TlsKeyPair> keyPairs) {
    keyPairs.forEach(
        (source, keyPair) ->
            cluster.store(KeyPairCopy.of(Names.DEFAULT_NAMESPACE, source, keyPair)));
  }
}
