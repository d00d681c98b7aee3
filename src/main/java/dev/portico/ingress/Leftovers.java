package dev.portico.ingress;

import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Sweeper;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Predicate;

/** Removes key pairs that nothing uses, and tables whose Ingress went without being released. */
@Singleton
final class Leftovers implements Sweeper.Sweep {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final ApiWriter writer;

  Leftovers(OperatorCaches caches, IngressIndexes indexes, ApiWriter writer) {
    this.caches = caches;
    this.indexes = indexes;
    this.writer = writer;
  }

  @Override
  public void sweep() {
    for (RouteTable table : caches.tables().list()) {
      ObjectKey key = ObjectKey.of(table);
      if (caches.ingresses().get(key).isEmpty() && !writer.exists(Ingress.class, key)) {
        writer.delete(table);
      }
    }
    dropKeyPairs(indexes.copiesBySource.keys(), ingress -> true);
  }

  /** Drops the copies of those Secrets that no table, load balancer or staying Ingress uses. */
  void dropKeyPairs(Collection<ObjectKey> secrets, Predicate<Ingress> stays) {
    secrets.stream()
        .filter(secret -> !isUsed(secret, stays))
        .flatMap(secret -> indexes.copiesBySource.get(secret).stream())
        .forEach(writer::delete);
  }

  // A copy is written before its first user, so whatever would make it counts as well.
  private boolean isUsed(ObjectKey secret, Predicate<Ingress> stays) {
    return indexes.tablesBySecret.any(secret).isPresent()
        || indexes.loadBalancersByDefaultCertificate.any(secret).isPresent()
        || caches.classes().list().stream()
            .anyMatch(
                each ->
                    ClassPlan.defaultCertificate(each.getSpec().haproxy())
                        .equals(Optional.of(secret)))
        || indexes.ingressesBySecret.get(secret).stream()
            .anyMatch(ingress -> Tables.isHeld(ingress) && stays.test(ingress));
  }
}
