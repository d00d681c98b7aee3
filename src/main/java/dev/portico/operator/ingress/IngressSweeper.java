package dev.portico.operator.ingress;

import dev.portico.api.RouteTable;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Predicate;

/** Removes key pairs that nothing uses, and tables whose Ingress went without being released. */
@Singleton
final class IngressSweeper implements Sweeper.Sweep {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final IngressTables tables;
  private final ApiWriter writer;
  private final Clock clock;
  private volatile Runnable wake = () -> {};

  IngressSweeper(
      OperatorCaches caches,
      IngressIndexes indexes,
      IngressTables tables,
      ApiWriter writer,
      Clock clock) {
    this.caches = caches;
    this.indexes = indexes;
    this.tables = tables;
    this.writer = writer;
    this.clock = clock;
    // No finalizer releases an Ingress that is served side by side, and its routes should not
    // linger.
    caches
        .ingresses()
        .listenFromNow(
            change -> {
              if (change.after().isEmpty()
                  && tables.latest(change.key()).flatMap(RouteTable::foreignClass).isPresent()) {
                wake.run();
              }
            });
    caches
        .tables()
        .listenFromNow(
            change -> {
              if (change.before().flatMap(RouteTable::foreignClass).isPresent()
                  && change.after().map(RouteTable::isMarkedForDeletion).orElse(true)) {
                wake.run();
              }
            });
  }

  @Override
  public void wakeWith(Runnable wake) {
    this.wake = wake;
  }

  @Override
  public void sweep() {
    IndependentWrites.all(
        () -> IndependentWrites.forEach(caches.tables().list(), this::dropIfOrphan),
        () -> dropKeyPairs(indexes.copiesBySource.keys(), ingress -> true));
  }

  private void dropIfOrphan(RouteTable table) {
    ObjectKey key = table.sourceKey();
    if (caches.ingresses().get(key).isEmpty()
        && !tables.isJustRestored(table, clock.instant())
        && !writer.exists(Ingress.class, key)) {
      writer.releaseAndDelete(table);
    }
  }

  /** Drops the copies of those Secrets that no table, load balancer or staying Ingress uses. */
  void dropKeyPairs(Collection<ObjectKey> secrets, Predicate<Ingress> stays) {
    IndependentWrites.forEach(
        secrets,
        secret -> {
          if (!isUsed(secret, stays)) {
            IndependentWrites.forEach(indexes.copiesBySource.get(secret), writer::releaseAndDelete);
          }
        });
  }

  // A copy is written before its first user, so whatever would make it counts as well.
  private boolean isUsed(ObjectKey secret, Predicate<Ingress> stays) {
    return indexes.tablesBySecret.any(secret).isPresent()
        || indexes.loadBalancersByDefaultCertificate.any(secret).isPresent()
        || caches.classes().list().stream()
            .anyMatch(
                each ->
                    ResolvedClass.defaultCertificate(each.getSpec().haproxy())
                        .equals(Optional.of(secret)))
        || indexes.ingressesBySecret.get(secret).stream()
            .anyMatch(ingress -> tables.isAdopted(ingress) && stays.test(ingress));
  }
}
