package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.RouteTable;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.gke.CompanionService;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@link CompanionService}s that route tables and default backends ask for. */
@Singleton
final class CompanionServices {

  private final ApiWriter writer;
  private final CacheIndex<ObjectKey, Service> bySource;
  private final CacheIndex<ObjectKey, RouteTable> tablesByService;
  private final CacheIndex<ObjectKey, LoadBalancer> loadBalancersByService;
  private final CacheIndex<String, ?> backendServicesByUse;

  CompanionServices(OperatorCaches caches, ConfigConnectorObjects objects, ApiWriter writer) {
    this.writer = writer;
    bySource = caches.services().index(each -> CompanionService.sourceOf(each).stream().toList());
    tablesByService =
        caches
            .tables()
            .index(
                table ->
                    services(
                        table.getMetadata().getNamespace(), table.getSpec().backends().stream()));
    loadBalancersByService =
        caches
            .loadBalancers()
            .index(
                each ->
                    defaultBackend(each)
                        .flatMap(
                            backend ->
                                services(backend.namespace(), Stream.ofNullable(backend.settings()))
                                    .stream())
                        .toList());
    backendServicesByUse =
        objects.cache(CloudKind.BACKEND_SERVICE).index(each -> ObservedObject.of(each).uses());
  }

  /** The load balancers that have a companion of this Service, or this companion. */
  Stream<String> users(ObjectKey service) {
    return Stream.concat(
        tablesByService.get(service).stream().flatMap(table -> table.loadBalancers().stream()),
        loadBalancersByService.get(service).stream().map(each -> each.getMetadata().getName()));
  }

  /**
   * Deletes unused companions. One stays while a backend service has its groups, since its table
   * may be missing by accident.
   */
  void sweep() {
    IndependentWrites.forEach(
        bySource.keys().stream()
            .flatMap(source -> bySource.get(source).stream())
            .filter(
                each ->
                    tablesByService.any(ObjectKey.of(each)).isEmpty()
                        && loadBalancersByService.any(ObjectKey.of(each)).isEmpty()
                        && backendServicesByUse.any(each.getMetadata().getName()).isEmpty())
            .toList(),
        writer::delete);
  }

  private static Stream<LoadBalancerSpec.DefaultBackend> defaultBackend(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().defaultBackend());
  }

  /** The companions, and the Services that they stand for. */
  private static List<ObjectKey> services(String namespace, Stream<BackendSettings> backends) {
    return backends
        .flatMap(
            backend ->
                Optional.ofNullable(backend.cloud()).map(CloudBackend::companionService).stream()
                    .flatMap(companion -> Stream.of(companion, backend.service())))
        .map(name -> new ObjectKey(namespace, name))
        .toList();
  }

  /** Creates and updates companions. Load balancers share them, so only the sweep deletes one. */
  @Ignore
  static final class Dependent extends IndependentBulkDependent<Service> {
    record Desired(List<Service> companions) {}

    Dependent(WatchCache<Service> cache, ApiWriter writer) {
      super(cache, writer);
    }

    @Override
    protected List<Service> desiredObjects(LoadBalancer primary, Context<LoadBalancer> context) {
      return WorkflowInput.get(context, Desired.class).companions();
    }

    @Override
    protected boolean matches(Service actual, Service desired, Context<LoadBalancer> context) {
      return CompanionService.matches(actual, desired);
    }
  }
}
