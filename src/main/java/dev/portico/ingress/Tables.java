package dev.portico.ingress;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.UnwrittenRoutes;
import dev.portico.ingress.translate.Adoption;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.Translator;
import dev.portico.kube.OperatorCaches;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Slot;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The RouteTables as they should be counted: the stored ones, those deleted by accident, and those
 * not written yet. So neither an accident nor the order of reconciles gives a host away.
 */
@Singleton
final class Tables implements UnwrittenRoutes {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final ClusterView cluster;
  private final Clock clock;
  private final Map<ObjectKey, RouteTable> deleted = new ConcurrentHashMap<>();

  Tables(OperatorCaches caches, IngressIndexes indexes, ClusterView cluster, Clock clock) {
    this.caches = caches;
    this.indexes = indexes;
    this.cluster = cluster;
    this.clock = clock;
    caches
        .tables()
        .listenFromNow(
            change -> {
              if (change.after().isEmpty()
                  && caches.ingresses().get(change.key()).filter(Tables::isHeld).isPresent()) {
                deleted.put(change.key(), change.before().orElseThrow());
              } else if (change.after().filter(table -> table.getStatus() != null).isPresent()) {
                deleted.remove(change.key());
              }
            });
    caches
        .ingresses()
        .listenFromNow(
            change -> {
              if (change.after().filter(Tables::isHeld).isEmpty()) {
                deleted.remove(change.key());
              }
            });
  }

  static boolean isHeld(Ingress ingress) {
    return ingress.hasFinalizer(Names.FINALIZER) && !ingress.isMarkedForDeletion();
  }

  /** The table that has the claims: a deleted one, until its successor has a status. */
  Optional<RouteTable> latest(ObjectKey key) {
    return Optional.ofNullable(deleted.get(key)).or(() -> caches.tables().get(key));
  }

  List<RouteTable> askingFor(Slot slot, ObjectKey asker) {
    Stream<RouteTable> stored =
        indexes.tablesBySlot.get(slot).stream()
            .map(table -> deleted.getOrDefault(ObjectKey.of(table), table));
    if (!slot.isWholeHost()) {
      return stored.toList();
    }
    Stream<RouteTable> unwritten =
        indexes.ingressesByHost.get(slot.host()).stream()
            .filter(ingress -> !ingress.getMetadata().getNamespace().equals(asker.namespace()))
            .flatMap(ingress -> standIn(ingress).stream())
            .filter(table -> Slot.of(table).contains(slot));
    return Stream.concat(stored, unwritten).toList();
  }

  @Override
  public boolean mayWant(String loadBalancer) {
    return caches.ingresses().list().stream()
        .filter(Tables::isHeld)
        .anyMatch(
            ingress ->
                standIn(ingress)
                        .filter(table -> table.loadBalancers().contains(loadBalancer))
                        .isPresent()
                    || isServedSomewhere(ingress));
  }

  private Optional<RouteTable> standIn(Ingress ingress) {
    ObjectKey key = ObjectKey.of(ingress);
    if (ingress.isMarkedForDeletion() || caches.tables().get(key).isPresent()) {
      return Optional.empty();
    }
    Adoption adoption = ClassSelection.of(ingress, cluster);
    Optional<RouteTable> lost =
        latest(key).filter(unused -> !(adoption instanceof Adoption.Foreign));
    if (lost.isEmpty() && adoption instanceof Adoption.Ours ours) {
      return Optional.of(
          Translator.table(
              ingress,
              Translator.translate(
                      ingress, ours.loadBalancerClass(), Optional.empty(), cluster, clock.instant())
                  .spec()));
    }
    return lost;
  }

  /** It has an address of ours, but neither a class nor a table that says whose. */
  private boolean isServedSomewhere(Ingress ingress) {
    return IngressAddress.isOurs(ingress)
        && latest(ObjectKey.of(ingress))
            .filter(table -> table.getSpec().placement() != null)
            .isEmpty()
        && ClassSelection.of(ingress, cluster) instanceof Adoption.Frozen;
  }
}
