package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.AddressPool;
import dev.portico.api.Exposure;
import dev.portico.api.HaproxySettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.StoredNames;
import dev.portico.api.core.Nodes;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.CachedDependent;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.LoadBalancerProvider;
import dev.portico.operator.loadbalancer.LoadBalancerUsage;
import dev.portico.operator.workload.OperatorImage;
import dev.portico.pool.ActivePools;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Deleter;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The workflow and event sources of an HAProxy load balancer: a Deployment, a disruption budget
 * and, unless host ports are used, a Service.
 */
@Singleton
final class HaproxyProvider implements LoadBalancerProvider {
  private final OperatorCaches caches;
  private final LoadBalancerUsage usage;
  private final ApiWriter writer;
  private final HaproxyReports reports;
  private final DeletedWorkloads deletedWorkloads;
  private final WatchCache<AddressPool> pools;
  private final CacheIndex<String, Pod> podsByLoadBalancer;
  private final CacheIndex<String, Service> servicesByLoadBalancer;
  private final CacheIndex<String, Node> nodesByAddress;
  private final Workflow<LoadBalancer> workflow;

  HaproxyProvider(
      OperatorCaches caches,
      Watches watches,
      LoadBalancerUsage usage,
      ApiWriter writer,
      HaproxyReports reports,
      DeletedWorkloads deletedWorkloads,
      OperatorImage image,
      Clock clock) {
    this.caches = caches;
    this.usage = usage;
    this.writer = writer;
    this.reports = reports;
    this.deletedWorkloads = deletedWorkloads;
    pools = watches.shared(AddressPool.class);
    podsByLoadBalancer = caches.pods().index(pod -> owner(pod).toList());
    servicesByLoadBalancer = caches.services().index(service -> owner(service).toList());
    nodesByAddress = caches.nodes().index(Nodes::addresses);

    workflow = workflow(image, clock);
  }

  /** The three objects do not depend on each other, so they are written and deleted together. */
  private Workflow<LoadBalancer> workflow(OperatorImage image, Clock clock) {
    CacheIndex<String, Pod> agents =
        caches.pods().index(pod -> label(pod, NodeAgentNames.LABEL).toList());
    Function<HaproxyObjects, Deployment> deployment =
        each ->
            new AgentRolloutGate(
                    caches.daemonSets().get(caches.own(NodeAgentNames.AGENTS)),
                    agents.keys().stream().flatMap(key -> agents.get(key).stream()).toList(),
                    clock.instant())
                .pausing(HaproxyDeployment.of(each, image), caches.deployments().get(each.key()));

    Function<LoadBalancer, HaproxyObjects> objects =
        loadBalancer -> HaproxyObjects.of(loadBalancer, caches.namespace());
    Condition<Service, LoadBalancer> usesService =
        (dependent, loadBalancer, context) -> objects.apply(loadBalancer).usesService();
    Condition<?, LoadBalancer> gone =
        (dependent, loadBalancer, context) ->
            dependent.getSecondaryResource(loadBalancer, context).isEmpty();
    return new WorkflowBuilder<LoadBalancer>()
        .addDependentResourceAndConfigure(
            new Dependent<>(caches.deployments(), writer, objects.andThen(deployment)))
        .withDeletePostcondition(gone)
        .addDependentResourceAndConfigure(
            new Dependent<>(caches.budgets(), writer, objects.andThen(HaproxyObjects::budget)))
        .withDeletePostcondition(gone)
        .addDependentResourceAndConfigure(
            new Dependent<>(
                caches.services(),
                writer,
                objects.andThen(each -> each.service(caches.services().get(each.key())))))
        .withReconcilePrecondition(usesService)
        .withDeletePostcondition(gone)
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
        CacheEventSource.on(
            pools,
            change ->
                change.alters(pool -> pool.getSpec().announcement().mode())
                    ? CacheEventSource.keys(caches.loadBalancers().list())
                    : Stream.empty()),
        CacheEventSource.on(
            caches.daemonSets(),
            change ->
                caches.deployments().list().stream()
                    .filter(AgentRolloutGate::isPaused)
                    .flatMap(this::owner)
                    .map(ObjectKey::clusterScoped)),
        CacheEventSource.on(
            caches.nodes(),
            change ->
                change.alters(node -> List.of(Nodes.takesPods(node), Nodes.addresses(node)))
                    ? CacheEventSource.keys(
                        caches.loadBalancers().list().stream()
                            .filter(this::usesNodeAddresses)
                            .toList())
                    : Stream.empty()),
        CacheEventSource.on(
            caches.reports(),
            change ->
                reports.reportingPods(change).flatMap(this::owner).map(ObjectKey::clusterScoped)));
  }

  @Override
  public void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    HaproxyObjects objects = HaproxyObjects.of(loadBalancer, caches.namespace());
    deletedWorkloads.advance(objects.key());
    workflow.reconcile(loadBalancer, context);
    new HostPortGate(
            objects.settings().replicas(),
            podsByLoadBalancer.get(objects.loadBalancer()),
            publishedNodes(loadBalancer),
            name -> caches.nodes().get(name))
        .steps()
        .forEach(step -> writer.replace(step.pod(), step.fields()));
  }

  private boolean usesNodeAddresses(LoadBalancer loadBalancer) {
    HaproxySettings settings = loadBalancer.getSpec().haproxy();
    return settings != null && settings.exposure().type() != Exposure.Type.LOAD_BALANCER;
  }

  private List<Node> publishedNodes(LoadBalancer loadBalancer) {
    return loadBalancer.statusOrEmpty().addresses().stream()
        .flatMap(address -> nodesByAddress.get(address).stream())
        .distinct()
        .toList();
  }

  @Override
  public Observation observe(LoadBalancer loadBalancer) {
    HaproxyObjects objects = HaproxyObjects.of(loadBalancer, caches.namespace());
    List<Pod> pods = podsByLoadBalancer.get(objects.loadBalancer());
    return new HaproxyState(
            objects,
            caches.deployments().get(objects.key()),
            caches.services().get(objects.key()),
            ActivePools.of(pools.list()),
            pods,
            publishedNodes(loadBalancer),
            reports.of(pods))
        .observation(loadBalancer.statusOrEmpty());
  }

  @Override
  public boolean tearDown(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    return workflow.cleanup(loadBalancer, context).allPostConditionsMet();
  }

  /**
   * Deletes orphans. They have no owner reference, so that deleting a LoadBalancer by accident
   * stops no traffic.
   */
  @Override
  public void sweep() {
    IndependentWrites.all(
        reports::removeStaleReports,
        () -> IndependentWrites.forEach(ownedObjects(), this::deleteIfOrphan));
  }

  private List<HasMetadata> ownedObjects() {
    return Stream.of(
            caches.deployments().list(),
            caches.budgets().list(),
            servicesByLoadBalancer.keys().stream()
                .flatMap(name -> servicesByLoadBalancer.get(name).stream())
                .toList())
        .<HasMetadata>flatMap(List::stream)
        .toList();
  }

  private void deleteIfOrphan(HasMetadata object) {
    if (owner(object).anyMatch(name -> isOrphan(object, name))) {
      writer.releaseAndDelete(object);
    }
  }

  private boolean isOrphan(HasMetadata object, String loadBalancer) {
    return object.getMetadata().getName().equals(HaproxyObjects.nameFor(loadBalancer))
        && caches.loadBalancers().get(loadBalancer).isEmpty()
        && !usage.isWanted(loadBalancer)
        && !writer.exists(LoadBalancer.class, ObjectKey.clusterScoped(loadBalancer));
  }

  private <T extends HasMetadata> EventSource<T, LoadBalancer> ownerOf(WatchCache<T> cache) {
    return CacheEventSource.on(
        cache, change -> change.versions().flatMap(this::owner).map(ObjectKey::clusterScoped));
  }

  private Stream<String> owner(HasMetadata object) {
    return label(object, StoredNames.LOAD_BALANCER_LABEL);
  }

  /** Anyone can put a label on a pod of their own namespace. */
  private Stream<String> label(HasMetadata object, String key) {
    return Stream.ofNullable(object.getMetadata().getLabels().get(key))
        .filter(unused -> caches.namespace().equals(object.getMetadata().getNamespace()));
  }

  @Ignore
  private static final class Dependent<R extends HasMetadata>
      extends CachedDependent<R, LoadBalancer> implements Deleter<LoadBalancer> {
    private final Function<LoadBalancer, R> desired;

    Dependent(WatchCache<R> cache, ApiWriter writer, Function<LoadBalancer, R> desired) {
      super(cache, writer);
      this.desired = desired;
    }

    @Override
    protected R desired(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
      return desired.apply(loadBalancer);
    }
  }
}
