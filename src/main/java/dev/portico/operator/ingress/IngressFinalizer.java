package dev.portico.operator.ingress;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.operator.ingress.translate.LoadBalancerPlacement;
import dev.portico.operator.loadbalancer.LoadBalancerUsage;
import dev.portico.operator.routetable.RouteTableReplacement;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds Portico's finalizer to an Ingress, and removes it after what was made for that Ingress. */
@Singleton
final class IngressFinalizer {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final IngressTables tables;
  private final LoadBalancerUsage usage;
  private final IngressSweeper sweeper;
  private final RouteTableReplacement replacement;
  private final ApiWriter writer;

  IngressFinalizer(
      OperatorCaches caches,
      IngressIndexes indexes,
      IngressTables tables,
      LoadBalancerUsage usage,
      IngressSweeper sweeper,
      RouteTableReplacement replacement,
      ApiWriter writer) {
    this.caches = caches;
    this.indexes = indexes;
    this.tables = tables;
    this.usage = usage;
    this.sweeper = sweeper;
    this.replacement = replacement;
    this.writer = writer;
  }

  /** Returns the Ingress as it then is. One that another controller has too is not written to. */
  Ingress add(Ingress ingress, IngressOwnership ownership) {
    if (ownership instanceof IngressOwnership.Ours ours) {
      return add(ingress, ours.adoptedClass());
    }
    return ownership instanceof IngressOwnership.Frozen frozen
        ? add(ingress, frozen.adoptedClass())
        : ingress;
  }

  private Ingress add(Ingress ingress, String adoptedClass) {
    if (ingress.hasFinalizer(StoredNames.FINALIZER)
        && adoptedClass.equals(
            ingress.getMetadata().getAnnotations().get(StoredNames.ADOPTED_ANNOTATION))) {
      return ingress;
    }
    return writer.setFinalizer(ingress, true, Map.of(StoredNames.ADOPTED_ANNOTATION, adoptedClass));
  }

  /** Whether it and its table were restored, and its IngressClass may be yet to come. */
  boolean awaitsClass(Ingress ingress, Instant now) {
    return !ingress.isMarkedForDeletion()
        && !ingress.hasFinalizer(StoredNames.FINALIZER)
        && caches
            .tables()
            .get(ObjectKey.of(ingress))
            .filter(table -> tables.isJustRestored(table, now))
            .isPresent();
  }

  /** Does the next step. Each deletion wakes the Ingress again, and the finalizer goes last. */
  void release(Ingress ingress) {
    ObjectKey key = ObjectKey.of(ingress);
    tables.forgetForeign(key);
    Optional<RouteTable> table = replacement.temporary(key).or(() -> caches.tables().get(key));
    if (table.isEmpty() && !ingress.hasFinalizer(StoredNames.FINALIZER)) {
      return;
    }
    Ingress current =
        ingress.isMarkedForDeletion()
            ? ingress
            : IngressAddress.publish(
                table.isPresent() ? CloudAnnotations.publish(ingress, Map.of(), writer) : ingress,
                List.of(),
                writer);
    if (table.isPresent()) {
      writer.releaseAndDelete(table.get());
    } else if (ownLoadBalancers(current).allMatch(usage::isWanted)) {
      sweeper.dropKeyPairs(
          IngressIndexes.secretsOf(current), other -> !ObjectKey.of(other).equals(key));
      removeFinalizer(current);
    }
  }

  /** Takes Portico's marks off an Ingress that it goes on serving side by side. */
  void handBack(Ingress ingress) {
    if (ingress.hasFinalizer(StoredNames.FINALIZER)) {
      removeFinalizer(
          IngressAddress.publish(
              CloudAnnotations.publish(ingress, Map.of(), writer), List.of(), writer));
    }
  }

  private void removeFinalizer(Ingress ingress) {
    Map<String, @Nullable String> annotations = new HashMap<>();
    StoredNames.INGRESS_ANNOTATIONS.forEach(name -> annotations.put(name, null));
    writer.setFinalizer(ingress, false, annotations);
  }

  /** Those that may exist for this Ingress alone. */
  private Stream<String> ownLoadBalancers(Ingress ingress) {
    return Stream.concat(
            indexes.loadBalancersByMember.get(ObjectKey.of(ingress)).stream(),
            LoadBalancerPlacement.groupName(ingress).stream()
                .flatMap(group -> indexes.loadBalancersByGroup.get(group).stream()))
        .map(loadBalancer -> loadBalancer.getMetadata().getName());
  }
}
