package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.LeaderElection;
import dev.portico.kube.reconcile.SharingClient;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.workload.OperatorImage;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.arc.Unremovable;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.UUID;

/** Builds the operator's shared parts from its command line. */
final class OperatorBeans {

  @Produces
  @Singleton
  ApiConnection api(OperatorCommand command, MeterRegistry metrics) {
    ClusterOptions cluster = command.cluster;
    return cluster.connect(ApiPaths.object(Lease.class, cluster.operatorLease()), metrics);
  }

  @Produces
  @Singleton
  Watches watches(ApiConnection api, MeterRegistry metrics) {
    return new Watches(api, metrics);
  }

  @Produces
  @Singleton
  OperatorCaches caches(Watches watches, OperatorCommand command) {
    return OperatorCaches.addTo(watches, command.cluster.namespace);
  }

  @Produces
  @Singleton
  @Unremovable // the SDK looks it up by hand, and would fall back to a plain client
  KubernetesClient sdkClient(ApiConnection api, Watches watches) {
    return new SharingClient(api, watches);
  }

  @Produces
  @Singleton
  ApiWriter writer(ApiConnection api, Watches watches) {
    return new ApiWriter(api, watches);
  }

  @Produces
  @Singleton
  EventRecorder events(ApiConnection api, Clock clock) {
    return new EventRecorder(api, clock);
  }

  /** A restarted container takes its own Lease back at once. Outside a pod no name is unique. */
  @Produces
  @Singleton
  LeaderElection election(ApiConnection api, OperatorCommand command) {
    return new LeaderElection(
        api,
        command.cluster.operatorLease(),
        requireNonNullElse(System.getenv("POD_NAME"), UUID.randomUUID().toString()));
  }

  @Produces
  @Singleton
  OperatorImage image(OperatorCommand command) {
    return new OperatorImage(command.image);
  }

  @Produces
  @Singleton
  Clock clock() {
    return Clock.systemUTC();
  }
}
