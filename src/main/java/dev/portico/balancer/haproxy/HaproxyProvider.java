package dev.portico.balancer.haproxy;

import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.balancer.Demand;
import dev.portico.balancer.Provider;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Deleter;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A Deployment, a disruption budget and, unless host ports are used, a Service. */
@Singleton
final class HaproxyProvider implements Provider {
  private final OperatorCaches caches;
  private final Demand demand;
  private final ApiWriter writer;
  private final Reports reports;
  private final Index<String, Pod> podsByLoadBalancer;
  private final Index<String, Service> servicesByLoadBalancer;
  private final Workflow<LoadBalancer> workflow;

  HaproxyProvider(
      OperatorCaches caches, Demand demand, ApiWriter writer, Reports reports, HaproxyImage image) {
    this.caches = caches;
    this.demand = demand;
    this.writer = writer;
    this.reports = reports;
    podsByLoadBalancer = caches.pods().index(pod -> owner(pod).toList());
    servicesByLoadBalancer = caches.services().index(service -> owner(service).toList());

    Function<LoadBalancer, HaproxyObjects> objects =
        loadBalancer -> HaproxyObjects.of(loadBalancer, caches.namespace());
    Condition<Service, LoadBalancer> usesService =
        (dependent, loadBalancer, context) -> objects.apply(loadBalancer).usesService();
    workflow =
        new WorkflowBuilder<LoadBalancer>()
            .addDependentResource(
                new Part<>(
                    caches.deployments(),
                    writer,
                    objects.andThen(each -> HaproxyDeployment.of(each, image))))
            .addDependentResource(
                new Part<>(caches.budgets(), writer, objects.andThen(HaproxyObjects::budget)))
            .addDependentResourceAndConfigure(
                new Part<>(caches.services(), writer, objects.andThen(HaproxyObjects::service)))
            .withReconcilePrecondition(usesService)
            .build();
  }

  @Override
  public boolean serves(LoadBalancer loadBalancer) {
    return loadBalancer.getSpec().haproxy() != null;
  }

  @Override
  public List<EventSource<?, LoadBalancer>> eventSources() {
    return List.of(
        ownerOf(caches.deployments()),
        ownerOf(caches.budgets()),
        ownerOf(caches.services()),
        ownerOf(caches.pods()),
        Trigger.on(
            caches.reports(),
            change -> reports.authors(change).flatMap(this::owner).map(ObjectKey::clusterScoped)));
  }

  @Override
  public void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    workflow.reconcile(loadBalancer, context);
  }

  @Override
  public Observation observe(LoadBalancer loadBalancer) {
    HaproxyObjects objects = HaproxyObjects.of(loadBalancer, caches.namespace());
    List<Pod> pods = podsByLoadBalancer.get(objects.loadBalancer());
    return new HaproxyState(
            objects,
            caches.deployments().get(objects.key()),
            caches.services().get(objects.key()),
            pods,
            reports.of(pods))
        .observation(loadBalancer.statusOrEmpty());
  }

  @Override
  public boolean tearDown(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    workflow.cleanup(loadBalancer, context);
    ObjectKey key = HaproxyObjects.of(loadBalancer, caches.namespace()).key();
    return Stream.of(caches.deployments(), caches.budgets(), caches.services())
        .allMatch(cache -> cache.get(key).isEmpty());
  }

  /**
   * Parts have no owner reference, so that deleting a LoadBalancer by accident stops no traffic.
   */
  @Override
  public void sweep() {
    reports.dropThoseOfGonePods();
    Stream.of(
            caches.deployments().list(),
            caches.budgets().list(),
            servicesByLoadBalancer.keys().stream()
                .flatMap(name -> servicesByLoadBalancer.get(name).stream())
                .toList())
        .<HasMetadata>flatMap(List::stream)
        .filter(part -> owner(part).anyMatch(name -> isOrphan(part, name)))
        .forEach(writer::delete);
  }

  private boolean isOrphan(HasMetadata part, String loadBalancer) {
    return part.getMetadata().getName().equals(HaproxyObjects.nameFor(loadBalancer))
        && caches.loadBalancers().get(loadBalancer).isEmpty()
        && !demand.isWanted(loadBalancer)
        && !writer.exists(LoadBalancer.class, ObjectKey.clusterScoped(loadBalancer));
  }

  private <T extends HasMetadata> EventSource<T, LoadBalancer> ownerOf(WatchCache<T> cache) {
    return Trigger.on(
        cache, change -> change.versions().flatMap(this::owner).map(ObjectKey::clusterScoped));
  }

  /** Anyone can put the label on a pod of their own namespace. */
  private Stream<String> owner(HasMetadata part) {
    return Stream.ofNullable(part.getMetadata().getLabels().get(Names.LOAD_BALANCER_LABEL))
        .filter(unused -> caches.namespace().equals(part.getMetadata().getNamespace()));
  }

  @Ignore
  private static final class Part<R extends HasMetadata> extends CachedDependent<R, LoadBalancer>
      implements Deleter<LoadBalancer> {
    private final Function<LoadBalancer, R> desired;

    Part(WatchCache<R> cache, ApiWriter writer, Function<LoadBalancer, R> desired) {
      super(cache, writer);
      this.desired = desired;
    }

    @Override
    protected R desired(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
      return desired.apply(loadBalancer);
    }
  }
}
