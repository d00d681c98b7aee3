package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.Finalizers;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import jakarta.inject.Singleton;
import java.util.Optional;

/**
 * Releases an object that was deleted by accident, so that it is made again, but only in a way that
 * costs no request. Until then its finalizer keeps it working.
 */
@Singleton
final class DeletedWorkloads {

  private final OperatorCaches caches;
  private final ApiWriter writer;

  DeletedWorkloads(OperatorCaches caches, ApiWriter writer) {
    this.caches = caches;
    this.writer = writer;
  }

  /** Takes the next step for the objects of this name. Each step wakes the LoadBalancer again. */
  void advance(ObjectKey key) {
    caches.budgets().get(key).filter(Finalizers::awaitsRelease).ifPresent(writer::release);
    caches.deployments().get(key).filter(Deployment::isMarkedForDeletion).ifPresent(this::release);
    caches
        .services()
        .get(key)
        .filter(service -> Finalizers.awaitsRelease(service) && !takesTraffic(service))
        .ifPresent(writer::release);
  }

  /** For a Service that stays deleted. */
  static Optional<Problem> problem(Service service) {
    if (!Finalizers.awaitsRelease(service) || !isExposed(service)) {
      return Optional.empty();
    }
    return Optional.of(
        Reason.SERVICE_TERMINATING.at(
            ObjectField.of(service, "metadata.deletionTimestamp"),
            "it was deleted, and is kept because a new one would interrupt traffic and may get"
                + " another address or other node ports",
            "At a quiet time, remove its finalizer "
                + StoredNames.FINALIZER
                + ", and it is made again"));
  }

  /** Its ReplicaSets are orphaned first. The next Deployment adopts them, so no pod restarts. */
  private void release(Deployment deployment) {
    boolean hasReplicaSets =
        deployment.getStatus() != null && deployment.getStatus().getObservedGeneration() != null;
    if (hasReplicaSets && deployment.hasFinalizer(StoredNames.FINALIZER)) {
      writer.orphanAndRelease(deployment);
    } else {
      writer.release(deployment);
    }
  }

  /** A deletion in the foreground takes the EndpointSlices, and a deleted Service gets no more. */
  private boolean takesTraffic(Service service) {
    return isExposed(service)
        && writer.anyLabelled(
            EndpointSlice.class,
            caches.namespace(),
            StoredNames.SERVICE_NAME_LABEL,
            service.getMetadata().getName());
  }

  /** A cloud's controller takes a deleted Service's address away, whatever finalizers it has. */
  private static boolean isExposed(Service service) {
    return "NodePort".equals(service.getSpec().getType())
        || Optional.ofNullable(service.getStatus())
            .map(ServiceStatus::getLoadBalancer)
            .filter(status -> !status.getIngress().isEmpty())
            .isPresent();
  }
}
