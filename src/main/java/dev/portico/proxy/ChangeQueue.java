package dev.portico.proxy;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.NamespaceQueue;
import dev.portico.problem.ObjectKey;
import dev.portico.proxy.config.ChangeBatch;
import dev.portico.routing.ParsedRouteTable;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Gathers changes from any thread into batches. Of several changes to one thing, the last wins.
 * Endpoints always go into the next batch. Tables go a few at a time, with namespaces in turn, so
 * that one tenant's backlog delays neither endpoints nor another's tables for long.
 */
final class ChangeQueue {
  static final Duration MAX_PAUSE = Duration.ofMillis(200);

  /** A batch takes tables until they have this many routes. */
  private static final int ROUTES_PER_BATCH = 256;

  /**
   * A table's hosts are merged anew with all of their other tables. After a pause of this many
   * times that work, the next batch does it once for every table that has come meanwhile.
   */
  private static final int PAUSE_FACTOR = 10;

  /**
   * A change that waits for its turn.
   *
   * @param revisionBefore what can be served without it
   */
  private record TableChange(ObjectKey key, Optional<ParsedRouteTable> table, long revisionBefore) {
    int routeCount() {
      return Math.max(
          1,
          table.stream()
              .flatMap(each -> each.routes().values().stream())
              .mapToInt(List::size)
              .sum());
    }
  }

  /**
   * Once the changes are served, so are the RouteTables as they were at the revision.
   *
   * @param listed whether the revisions of earlier batches no longer count
   */
  record Batch(ChangeBatch changes, long revision, boolean listed) {}

  private final Duration maxPause;
  private final NamespaceQueue<TableChange> waiting = new NamespaceQueue<>();
  private Optional<LoadBalancerSpec> loadBalancer = Optional.empty();
  private Map<ObjectKey, Optional<ParsedRouteTable>> tables = new HashMap<>();
  private Set<ObjectKey> services = new HashSet<>();
  private Set<String> externalNames = new HashSet<>();
  private Set<String> keyPairs = new HashSet<>();
  private int waitingRoutes;
  private long revision;
  private boolean listed;
  private boolean open;
  private boolean hasSettings;
  private boolean changed;
  private boolean first = true;
  private long pauseEnd = System.nanoTime();

  ChangeQueue(Duration maxPause) {
    this.maxPause = maxPause;
  }

  synchronized void loadBalancer(LoadBalancerSpec spec) {
    loadBalancer = Optional.of(spec);
    hasSettings = true;
    signalChange();
  }

  synchronized void table(ObjectKey key, Optional<ParsedRouteTable> table, long atRevision) {
    if (first) {
      tables.put(key, table);
    } else {
      TableChange change = new TableChange(key, table, revision);
      waiting.add(key.namespace(), change);
      waitingRoutes += change.routeCount();
    }
    revision = Math.max(revision, atRevision);
    notifyAll();
  }

  /** A table has changed in nothing that is served. */
  synchronized void reached(long atRevision) {
    if (atRevision > revision) {
      revision = atRevision;
      signalChange();
    }
  }

  /** How long the last batch with tables took to apply. */
  synchronized void tablesTook(Duration work) {
    pauseEnd = System.nanoTime() + Math.min(PAUSE_FACTOR * work.toNanos(), maxPause.toNanos());
  }

  synchronized void service(ObjectKey service) {
    services.add(service);
    signalChange();
  }

  synchronized void externalName(String name) {
    externalNames.add(name);
    signalChange();
  }

  synchronized void keyPair(String copyName) {
    keyPairs.add(copyName);
    signalChange();
  }

  /** The tables were listed anew. After a restore of etcd, that takes the revision back. */
  synchronized void listed(long atRevision) {
    revision = atRevision;
    listed = true;
    signalChange();
  }

  /** Nothing comes out before this, nor before the load balancer's settings are known. */
  synchronized void synced(long atRevision) {
    open = true;
    revision = Math.max(revision, atRevision);
    signalChange();
  }

  synchronized Optional<Batch> take(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!hasBatch() && deadline - System.nanoTime() > 0) {
      long until = waiting.isEmpty() || pauseEnd - deadline > 0 ? deadline : pauseEnd;
      TimeUnit.NANOSECONDS.timedWait(this, until - System.nanoTime());
    }

    if (!hasBatch()) {
      return Optional.empty();
    }
    takeTables();
    ChangeBatch changes = new ChangeBatch(loadBalancer, tables, services, externalNames, keyPairs);
    loadBalancer = Optional.empty();
    tables = new HashMap<>();
    services = new HashSet<>();
    externalNames = new HashSet<>();
    keyPairs = new HashSet<>();
    changed = false;
    first = false;
    long reached = waiting.heads().mapToLong(TableChange::revisionBefore).min().orElse(revision);
    Batch batch = new Batch(changes, reached, listed);
    listed = false;
    return Optional.of(batch);
  }

  /** After a list all go at once, since earlier revisions may no longer compare with later ones. */
  private void takeTables() {
    int room = tablesAreDue() ? ROUTES_PER_BATCH : 0;
    while (true) {
      boolean takesAny = listed || room > 0;
      // A later version of a table that is in the batch costs nothing more.
      TableChange next =
          waiting.poll(change -> takesAny || tables.containsKey(change.key())).orElse(null);
      if (next == null) {
        return;
      }
      tables.put(next.key(), next.table());
      room -= next.routeCount();
      waitingRoutes -= next.routeCount();
    }
  }

  private boolean tablesAreDue() {
    return !waiting.isEmpty()
        && (waitingRoutes >= ROUTES_PER_BATCH || System.nanoTime() - pauseEnd >= 0);
  }

  private boolean hasBatch() {
    return (changed || tablesAreDue()) && open && hasSettings;
  }

  private void signalChange() {
    changed = true;
    notifyAll();
  }
}
