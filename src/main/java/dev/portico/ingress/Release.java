package dev.portico.ingress;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.Demand;
import dev.portico.ingress.translate.Certificates;
import dev.portico.ingress.translate.Placements;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Takes an Ingress on, and lets it go. */
@Singleton
final class Release {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final Demand demand;
  private final Leftovers leftovers;
  private final ApiWriter writer;

  Release(
      OperatorCaches caches,
      IngressIndexes indexes,
      Demand demand,
      Leftovers leftovers,
      ApiWriter writer) {
    this.caches = caches;
    this.indexes = indexes;
    this.demand = demand;
    this.leftovers = leftovers;
    this.writer = writer;
  }

  /** Returns the Ingress as it then is. */
  Ingress hold(Ingress ingress, String mark) {
    if (ingress.hasFinalizer(Names.FINALIZER)
        && mark.equals(ingress.getMetadata().getAnnotations().get(Names.ADOPTED_ANNOTATION))) {
      return ingress;
    }
    return writer.setFinalizer(ingress, true, Map.of(Names.ADOPTED_ANNOTATION, mark));
  }

  /** Does the next step. Each deletion wakes the Ingress again, and the finalizer goes last. */
  void advance(Ingress ingress) {
    ObjectKey key = ObjectKey.of(ingress);
    Optional<RouteTable> table = caches.tables().get(key);
    if (table.isEmpty() && !ingress.hasFinalizer(Names.FINALIZER)) {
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
      writer.delete(table.get());
    } else if (ownLoadBalancers(current).allMatch(demand::isWanted)) {
      leftovers.dropKeyPairs(
          Certificates.secretsOf(current), other -> !ObjectKey.of(other).equals(key));
      writer.setFinalizer(current, false, Collections.singletonMap(Names.ADOPTED_ANNOTATION, null));
    }
  }

  /** Those that may exist for this Ingress alone. */
  private Stream<String> ownLoadBalancers(Ingress ingress) {
    return Stream.concat(
            indexes.loadBalancersByMember.get(ObjectKey.of(ingress)).stream(),
            Placements.groupName(ingress).stream()
                .flatMap(group -> indexes.loadBalancersByGroup.get(group).stream()))
        .map(loadBalancer -> loadBalancer.getMetadata().getName());
  }
}
