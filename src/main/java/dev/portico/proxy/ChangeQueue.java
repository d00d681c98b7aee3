package dev.portico.proxy;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.problem.ObjectKey;
import dev.portico.proxy.config.ChangeBatch;
import dev.portico.routing.ParsedRouteTable;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Gathers changes from any thread into batches. Of several changes to one thing, the last wins. */
final class ChangeQueue {
  /**
   * Once the changes are served, so are the RouteTables as they were at the revision.
   *
   * @param listed whether the revisions of earlier batches no longer count
   */
  record Batch(ChangeBatch changes, long revision, boolean listed) {}

  private Optional<LoadBalancerSpec> loadBalancer = Optional.empty();
  private Map<ObjectKey, Optional<ParsedRouteTable>> tables = new HashMap<>();
  private Set<ObjectKey> services = new HashSet<>();
  private Set<String> externalNames = new HashSet<>();
  private Set<String> keyPairs = new HashSet<>();
  private long revision;
  private boolean listed;
  private boolean open;
  private boolean hasSettings;
  private boolean changed;

  synchronized void loadBalancer(LoadBalancerSpec spec) {
    loadBalancer = Optional.of(spec);
    hasSettings = true;
    signalChange();
  }

  synchronized void table(ObjectKey key, Optional<ParsedRouteTable> table, long atRevision) {
    tables.put(key, table);
    revision = Math.max(revision, atRevision);
    signalChange();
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
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }

    if (!hasBatch()) {
      return Optional.empty();
    }
    ChangeBatch changes = new ChangeBatch(loadBalancer, tables, services, externalNames, keyPairs);
    loadBalancer = Optional.empty();
    tables = new HashMap<>();
    services = new HashSet<>();
    externalNames = new HashSet<>();
    keyPairs = new HashSet<>();
    changed = false;
    Batch batch = new Batch(changes, revision, listed);
    listed = false;
    return Optional.of(batch);
  }

  private boolean hasBatch() {
    return changed && open && hasSettings;
  }

  private void signalChange() {
    changed = true;
    notifyAll();
  }
}
