package dev.portico.balancer.gcp;

import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.balancer.Demand;
import dev.portico.balancer.gcp.plan.Site;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Outcome;
import dev.portico.kube.reconcile.ApiWriter;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/** Removes the objects of load balancers that went unseen, once that is surely no accident. */
@Singleton
final class Orphans {
  private static final Logger LOG = Logger.getLogger(Orphans.class);

  private final OperatorCaches caches;
  private final CloudObjects objects;
  private final SharedObjects shared;
  private final Demand demand;
  private final ApiWriter writer;
  private final Clock clock;
  private final Duration grace;

  /** A restart starts the grace period again, which errs on the safe side. */
  private final Map<ObjectKey, Instant> since = new HashMap<>();

  private final Set<ObjectKey> announced = new HashSet<>();

  Orphans(
      OperatorCaches caches,
      CloudObjects objects,
      SharedObjects shared,
      Demand demand,
      ApiWriter writer,
      Clock clock,
      @ConfigProperty(name = "portico.orphan-grace", defaultValue = "30m") Duration grace) {
    this.caches = caches;
    this.objects = objects;
    this.shared = shared;
    this.demand = demand;
    this.writer = writer;
    this.clock = clock;
    this.grace = grace;
  }

  synchronized void sweep() {
    Set<ObjectKey> owners = objects.owners();
    Set<ObjectKey> orphans =
        owners.stream()
            .filter(owner -> isOrphan(owner, owners))
            .collect(Collectors.toCollection(TreeSet::new));
    since.keySet().retainAll(orphans);
    announced.retainAll(orphans);
    Instant now = clock.instant();
    for (ObjectKey owner : orphans) {
      boolean due = !since.computeIfAbsent(owner, key -> now).plus(grace).isAfter(now);
      if (announced.add(owner)) {
        LOG.warnf(
            "Nothing wants the objects labelled %s=%s in namespace %s. Unless that changes within"
                + " %d s, they and their cloud resources are deleted.",
            Names.CLOUD_OWNER_LABEL, owner.name(), owner.namespace(), grace.toSeconds());
      }
      if (due
          && (Site.isShared(owner.name())
              || !writer.exists(LoadBalancer.class, ObjectKey.clusterScoped(owner.name())))) {
        remove(owner);
      }
    }
  }

  private void remove(ObjectKey owner) {
    try {
      Removal.advance(objects.of(owner), writer);
    } catch (RuntimeException e) {
      // Where Portico has no Role it made nothing, and the label is somebody's copy.
      if (!ApiFailure.is(Outcome.FORBIDDEN, e)) {
        throw e;
      }
      since.put(owner, clock.instant());
    }
  }

  private boolean isOrphan(ObjectKey owner, Set<ObjectKey> owners) {
    if (!Site.isShared(owner.name())) {
      return caches.loadBalancers().get(owner.name()).isEmpty() && !demand.isWanted(owner.name());
    }
    return owners.stream()
            .noneMatch(
                other ->
                    other.namespace().equals(owner.namespace()) && !Site.isShared(other.name()))
        && !shared.isMultiClusterTableMissing()
        && caches.loadBalancers().list().stream()
            .noneMatch(
                each ->
                    each.getSpec().gcp() != null
                        && each.getSpec().gcp().namespace().equals(owner.namespace()));
  }
}
