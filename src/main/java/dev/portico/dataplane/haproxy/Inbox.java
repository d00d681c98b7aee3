package dev.portico.dataplane.haproxy;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ObjectKey;
import dev.portico.dataplane.haproxy.plan.Changes;
import dev.portico.routing.Member;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Gathers changes from any thread into batches. Of several changes to one thing, the last wins. */
final class Inbox {
  /** Once the changes are served, so are the RouteTables as they were at the revision. */
  record Batch(Changes changes, long revision) {}

  private Optional<LoadBalancerSpec> loadBalancer = Optional.empty();
  private Map<ObjectKey, Optional<Member>> members = new HashMap<>();
  private Set<ObjectKey> services = new HashSet<>();
  private Set<String> externalNames = new HashSet<>();
  private Set<String> keyPairs = new HashSet<>();
  private long revision;
  private boolean open;
  private boolean hasSettings;
  private boolean hasNews;

  synchronized void loadBalancer(LoadBalancerSpec spec) {
    loadBalancer = Optional.of(spec);
    hasSettings = true;
    announce();
  }

  synchronized void member(ObjectKey key, Optional<Member> member, long atRevision) {
    members.put(key, member);
    revision = Math.max(revision, atRevision);
    announce();
  }

  synchronized void service(ObjectKey service) {
    services.add(service);
    announce();
  }

  synchronized void externalName(String name) {
    externalNames.add(name);
    announce();
  }

  synchronized void keyPair(String copyName) {
    keyPairs.add(copyName);
    announce();
  }

  /** Nothing comes out before this, nor before the load balancer's settings are known. */
  synchronized void synced(long atRevision) {
    open = true;
    revision = Math.max(revision, atRevision);
    announce();
  }

  synchronized Optional<Batch> take(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!hasBatch() && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }

    if (!hasBatch()) {
      return Optional.empty();
    }
    Changes changes = new Changes(loadBalancer, members, services, externalNames, keyPairs);
    loadBalancer = Optional.empty();
    members = new HashMap<>();
    services = new HashSet<>();
    externalNames = new HashSet<>();
    keyPairs = new HashSet<>();
    hasNews = false;
    return Optional.of(new Batch(changes, revision));
  }

  private boolean hasBatch() {
    return hasNews && open && hasSettings;
  }

  private void announce() {
    hasNews = true;
    notifyAll();
  }
}
