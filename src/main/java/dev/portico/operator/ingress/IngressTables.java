package dev.portico.operator.ingress;

import dev.portico.api.Conditions;
import dev.portico.api.HostClaim;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.translate.HostOwnersAnnotation;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.operator.ingress.translate.IngressTranslator;
import dev.portico.operator.loadbalancer.PendingRouteTables;
import dev.portico.operator.routetable.RouteTableReplacement;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Rivals;
import dev.portico.routing.RouteKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * The RouteTables as they should be counted: the stored ones, those whose finalizer someone
 * removed, and those not written yet. So neither an accident nor the order of reconciles gives a
 * host away.
 */
@Singleton
final class IngressTables implements PendingRouteTables {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final RouteTableReplacement replacement;
  private final ClusterView cluster;
  private final Clock clock;
  private final Map<ObjectKey, RouteTable> deleted = new ConcurrentHashMap<>();

  /**
   * The Ingresses whose table this process has made and not yet given a status, with their UIDs.
   */
  private final Map<ObjectKey, String> created = new ConcurrentHashMap<>();

  IngressTables(
      OperatorCaches caches,
      IngressIndexes indexes,
      RouteTableReplacement replacement,
      ClusterView cluster,
      Clock clock) {
    this.caches = caches;
    this.indexes = indexes;
    this.replacement = replacement;
    this.cluster = cluster;
    this.clock = clock;
    caches
        .tables()
        .listenFromNow(
            change -> {
              if (change.after().map(table -> table.getStatus() != null).orElse(true)) {
                created.remove(change.key());
              }
              if (change.after().isEmpty()
                  && caches
                      .ingresses()
                      .get(change.key())
                      .filter(
                          ingress ->
                              isHeld(ingress)
                                  || isStillServed(ingress, change.before().orElseThrow()))
                      .isPresent()) {
                deleted.put(change.key(), change.before().orElseThrow());
              } else {
                deleted.remove(change.key());
              }
            });
    caches
        .ingresses()
        .listenFromNow(
            change -> {
              if (change.after().isEmpty() && latest(change.key()).isEmpty()) {
                created.remove(change.key());
              }
              if (change
                  .after()
                  .filter(ingress -> isHeld(ingress) || isSideBySide(ingress))
                  .isEmpty()) {
                deleted.remove(change.key());
              }
            });
  }

  static boolean isHeld(Ingress ingress) {
    return ingress.hasFinalizer(StoredNames.FINALIZER) && !ingress.isMarkedForDeletion();
  }

  /** Whether it stays, and its table says that it is served side by side. */
  private boolean isSideBySide(Ingress ingress) {
    return !ingress.isMarkedForDeletion()
        && latest(ObjectKey.of(ingress)).flatMap(RouteTable::foreignClass).isPresent();
  }

  /** Without a finalizer on the Ingress, only its class says whether its table went by accident. */
  private boolean isStillServed(Ingress ingress, RouteTable gone) {
    return gone.foreignClass().isPresent()
        && !ingress.isMarkedForDeletion()
        && !(IngressAdoption.of(ingress, Optional.of(gone), cluster)
            instanceof IngressOwnership.Foreign);
  }

  /** For an Ingress that is no longer served, so that a lost table cannot bring it back. */
  void forgetForeign(ObjectKey key) {
    deleted.computeIfPresent(
        key, (unused, table) -> table.foreignClass().isPresent() ? null : table);
  }

  /** Notes that the Ingress is about to get its first table, and its finalizer only later. */
  void creating(Ingress ingress) {
    created.put(ObjectKey.of(ingress), ingress.getMetadata().getUid());
  }

  /**
   * Whether the Ingress is served and stays: with its finalizer, about to get it, or side by side.
   */
  boolean isAdopted(Ingress ingress) {
    return isHeld(ingress)
        || isSideBySide(ingress)
        || (!ingress.isMarkedForDeletion()
            && ingress.getMetadata().getUid().equals(created.get(ObjectKey.of(ingress))));
  }

  /** A restore brings no status, and may bring the table before its Ingress or its class. */
  boolean isJustRestored(RouteTable table, Instant now) {
    return table.getStatus() == null
        && !created.containsKey(table.sourceKey())
        && HostOwnersAnnotation.isRecent(table, now)
        && !isAsOldAsItsClaims(table);
  }

  /** Then an operator made it, though perhaps not this one. Both times are in whole seconds. */
  private static boolean isAsOldAsItsClaims(RouteTable table) {
    String limit =
        Conditions.timestamp(
            Instant.parse(table.getMetadata().getCreationTimestamp()).minusSeconds(1));
    List<HostClaim> claims = table.getSpec().claims();
    return !claims.isEmpty()
        && claims.stream().allMatch(claim -> claim.since().compareTo(limit) >= 0);
  }

  /** The table that has the Ingress's claims. */
  Optional<RouteTable> latest(ObjectKey key) {
    return caches
        .tables()
        .get(key)
        .or(() -> replacement.temporary(key))
        .or(() -> Optional.ofNullable(deleted.get(key)));
  }

  Rivals rivals() {
    return new CountedTables();
  }

  private final class CountedTables implements Rivals {
    @Override
    public Optional<RouteTable> first(RouteKey key, Predicate<RouteTable> test) {
      return indexes.tablesByRouteKey.first(key, test.and(table -> competes(table, key)));
    }

    @Override
    public Optional<RouteTable> firstOutside(
        String namespace, RouteKey key, Predicate<RouteTable> test) {
      return indexes.tablesByRouteKey.firstOutside(
          namespace, key, test.and(table -> competes(table, key)));
    }

    @Override
    public List<RouteTable> all(RouteKey key) {
      return indexes.tablesByRouteKey.all(key);
    }

    @Override
    public List<RouteTable> unstored(String namespace, RouteKey host, boolean onlyHolders) {
      return indexes.ingressesByHost.stream(host.host())
          .filter(ingress -> !ingress.getMetadata().getNamespace().equals(namespace))
          .filter(ingress -> !onlyHolders || latest(ObjectKey.of(ingress)).isPresent())
          .flatMap(ingress -> pendingTable(ingress).stream())
          .filter(table -> RouteKey.of(table).contains(host) && competes(table, host))
          .toList();
    }
  }

  /** Age must not win a host for one that would not take it, or nobody would serve it. */
  private boolean competes(RouteTable table, RouteKey routeKey) {
    ObjectKey key = table.sourceKey();
    return !routeKey.isWholeHost()
        || routeKey.isHeldBy(table)
        || caches
            .ingresses()
            .get(key)
            .filter(
                ingress ->
                    HostOwnersAnnotation.ofRestored(ingress, clock.instant())
                        .otherThan(key.namespace(), routeKey.host())
                        .isEmpty())
            .isPresent();
  }

  @Override
  public boolean mayWant(String loadBalancer) {
    return caches.ingresses().list().stream()
        .filter(
            ingress -> isHeld(ingress) || ownership(ingress) instanceof IngressOwnership.SideBySide)
        .anyMatch(
            ingress ->
                pendingTable(ingress)
                        .filter(table -> table.loadBalancers().contains(loadBalancer))
                        .isPresent()
                    || isServedSomewhere(ingress));
  }

  private Optional<RouteTable> pendingTable(Ingress ingress) {
    ObjectKey key = ObjectKey.of(ingress);
    if (ingress.isMarkedForDeletion() || caches.tables().get(key).isPresent()) {
      return Optional.empty();
    }
    IngressOwnership whose = ownership(ingress);
    IngressOwnership adoption =
        whose instanceof IngressOwnership.SideBySide beside ? beside.serving() : whose;
    Optional<RouteTable> lost =
        latest(key).filter(unused -> !(adoption instanceof IngressOwnership.Foreign));
    if (lost.isEmpty() && adoption instanceof IngressOwnership.Ours ours) {
      return Optional.of(
          IngressTranslator.table(
              ingress,
              IngressTranslator.translate(
                      ingress, ours.loadBalancerClass(), Optional.empty(), cluster, clock.instant())
                  .spec()));
    }
    return lost;
  }

  /** It has an address of ours, but neither a class nor a table that says whose. */
  private boolean isServedSomewhere(Ingress ingress) {
    return IngressAddress.isOurs(ingress)
        && latest(ObjectKey.of(ingress))
            .filter(table -> !table.getSpec().attachments().isEmpty())
            .isEmpty()
        && ownership(ingress) instanceof IngressOwnership.Frozen;
  }

  private IngressOwnership ownership(Ingress ingress) {
    return IngressAdoption.of(ingress, latest(ObjectKey.of(ingress)), cluster);
  }
}
