package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.LoadBalancer;
import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.FailureKind;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.LoadBalancerUsage;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.problem.ObjectKey;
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

/** Deletes objects whose LoadBalancer is gone, after a grace period in case it was an accident. */
@Singleton
final class OrphanedCloudObjects {
  private static final Logger LOG = Logger.getLogger(OrphanedCloudObjects.class);

  private final OperatorCaches caches;
  private final ConfigConnectorObjects objects;
  private final SharedCloudObjects shared;
  private final LoadBalancerUsage usage;
  private final ApiWriter writer;
  private final Clock clock;
  private final Duration grace;

  /** A restart starts the grace period again, which errs on the safe side. */
  private final Map<ObjectKey, Instant> orphanedSince = new HashMap<>();

  private final Set<ObjectKey> logged = new HashSet<>();

  OrphanedCloudObjects(
      OperatorCaches caches,
      ConfigConnectorObjects objects,
      SharedCloudObjects shared,
      LoadBalancerUsage usage,
      ApiWriter writer,
      Clock clock,
      @ConfigProperty(name = "portico.orphan-grace", defaultValue = "30m") Duration grace) {
    this.caches = caches;
    this.objects = objects;
    this.shared = shared;
    this.usage = usage;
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
    orphanedSince.keySet().retainAll(orphans);
    logged.retainAll(orphans);
    IndependentWrites.forEach(orphans, this::removeWhenDue);
  }

  private void removeWhenDue(ObjectKey owner) {
    Instant now = clock.instant();
    boolean due = !orphanedSince.computeIfAbsent(owner, key -> now).plus(grace).isAfter(now);
    if (logged.add(owner)) {
      LOG.warnf(
          "Nothing wants the objects labelled %s=%s in namespace %s. Unless that changes within"
              + " %d s, they and their cloud resources are deleted.",
          StoredNames.CLOUD_OWNER_LABEL, owner.name(), owner.namespace(), grace.toSeconds());
    }
    if (due
        && (CloudScope.isShared(owner.name())
            || !writer.exists(LoadBalancer.class, ObjectKey.clusterScoped(owner.name())))) {
      remove(owner);
    }
  }

  private void remove(ObjectKey owner) {
    try {
      IndependentWrites.forEach(
          CloudWriteOrder.deletable(objects.of(owner)), each -> CloudDeletion.delete(each, writer));
    } catch (RuntimeException e) {
      // Where Portico has no Role it made nothing, and the label is somebody's copy.
      if (!ApiFailure.is(FailureKind.FORBIDDEN, e)) {
        throw e;
      }
      orphanedSince.put(owner, clock.instant());
    }
  }

  private boolean isOrphan(ObjectKey owner, Set<ObjectKey> owners) {
    if (!CloudScope.isShared(owner.name())) {
      return caches.loadBalancers().get(owner.name()).isEmpty() && !usage.isWanted(owner.name());
    }
    return owners.stream()
            .noneMatch(
                other ->
                    other.namespace().equals(owner.namespace())
                        && !CloudScope.isShared(other.name()))
        && !shared.isMultiClusterTableMissing()
        && caches.loadBalancers().list().stream()
            .noneMatch(
                each ->
                    each.getSpec().gcp() != null
                        && each.getSpec().gcp().namespace().equals(owner.namespace()));
  }
}
