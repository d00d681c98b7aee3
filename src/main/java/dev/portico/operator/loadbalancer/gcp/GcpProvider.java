package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.RouteTable;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.gke.CompanionService;
import dev.portico.operator.loadbalancer.KeyPairCopies;
import dev.portico.operator.loadbalancer.LoadBalancerProvider;
import dev.portico.operator.loadbalancer.LoadBalancerUsage;
import dev.portico.operator.loadbalancer.PendingRouteTables;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.CloudPlan;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudSnapshot;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.operator.loadbalancer.gcp.resources.ComputeInstance;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.eclipse.microprofile.config.inject.ConfigProperty;

/**
 * The workflows and event sources of a Google Cloud load balancer.
 *
 * <p>No kind of Config Connector object depends on another here. A workflow waits for a whole kind,
 * so one backend service that never gets ready would hold up every tenant's routes. {@link
 * CloudPlan} orders the objects one by one instead.
 */
@Singleton
final class GcpProvider implements LoadBalancerProvider {
  private static final Duration RECHECK = Duration.ofSeconds(5);
  private static final Duration CATCH_UP = Duration.ofMillis(200);

  private final OperatorCaches caches;
  private final ClusterView cluster;
  private final LoadBalancerUsage usage;
  private final PendingRouteTables pendingTables;
  private final ConfigConnectorObjects objects;
  private final SharedCloudObjects shared;
  private final OrphanedCloudObjects orphans;
  private final CompanionServices companions;
  private final Clock clock;
  private final Duration switchDelay;
  private final ApiWriter writer;
  private final CacheIndex<String, LoadBalancer> bySharedOwner;
  private final CacheIndex<Boolean, LoadBalancer> byUseOfNodes;
  private final CacheIndex<ObjectKey, RouteTable> tablesBySecret;
  private final Workflow<LoadBalancer> provisioning;
  private final Workflow<LoadBalancer> teardown;
  private volatile RequeueTimers timers = new RequeueTimers();

  GcpProvider(
      OperatorCaches caches,
      ClusterView cluster,
      LoadBalancerUsage usage,
      PendingRouteTables pendingTables,
      ConfigConnectorObjects objects,
      SharedCloudObjects shared,
      OrphanedCloudObjects orphans,
      CompanionServices companions,
      ApiWriter writer,
      Clock clock,
      @ConfigProperty(name = "portico.cloud-switch-delay", defaultValue = "90s")
          Duration switchDelay) {
    this.companions = companions;
    this.clock = clock;
    this.switchDelay = switchDelay;
    this.caches = caches;
    this.cluster = cluster;
    this.usage = usage;
    this.pendingTables = pendingTables;
    this.objects = objects;
    this.shared = shared;
    this.orphans = orphans;
    this.writer = writer;
    bySharedOwner =
        caches
            .loadBalancers()
            .index(
                each ->
                    settings(each)
                        .flatMap(
                            gcp ->
                                Stream.of(
                                    CloudScope.ofFirewall(gcp, each.getSpec().loadBalancerClass()),
                                    CloudScope.ofInstanceGroups(gcp)))
                        .map(CloudScope::owner)
                        .toList());
    byUseOfNodes =
        caches
            .loadBalancers()
            .index(each -> settings(each).map(GcpSettings::usesInstanceGroups).toList());
    tablesBySecret = caches.tables().index(RouteTable::keyPairSecrets);
    Map<CloudKind, CloudDependent<?>> own = new EnumMap<>(CloudKind.class);
    for (CloudKind kind : CloudKind.values()) {
      own.put(
          kind,
          new CloudDependent<>(
              objects.cache(kind),
              writer,
              (loadBalancer, context) -> WorkflowInput.get(context, CloudDependent.Changes.class)));
    }
    CloudDependent<?> firewall = sharedDependent(CloudKind.FIREWALL, shared::firewall);
    CloudDependent<?> groups = sharedDependent(CloudKind.INSTANCE_GROUP, shared::instanceGroups);
    provisioning = provisioningWorkflow(own.values(), firewall, groups);
    teardown = teardownWorkflow(own, firewall, groups);
  }

  /**
   * The shared objects come last, since they are planned from the load balancers' own. They wait
   * while a route table is missing, because it may still need their ports.
   */
  private Workflow<LoadBalancer> provisioningWorkflow(
      Collection<CloudDependent<?>> own, CloudDependent<?> firewall, CloudDependent<?> groups) {
    Condition<?, LoadBalancer> hasAllRoutes =
        (dependent, loadBalancer, context) ->
            !WorkflowInput.get(context, CloudPlan.class).awaitsRoutes();
    WorkflowBuilder<LoadBalancer> workflow = new WorkflowBuilder<>();
    workflow.addDependentResource(new CompanionServices.Dependent(caches.services(), writer));
    own.forEach(
        each ->
            workflow.addDependentResourceAndConfigure(each).withReadyPostcondition(hasAllRoutes));
    workflow.addDependentResourceAndConfigure(firewall).dependsOn(Set.copyOf(own));
    workflow.addDependentResourceAndConfigure(groups).dependsOn(Set.copyOf(own));
    return workflow.build();
  }

  /**
   * The shared objects come last here too, once all of the load balancer's own are gone. The SDK
   * cleans up in reverse order, so this takes a second workflow with the edges turned round.
   */
  private Workflow<LoadBalancer> teardownWorkflow(
      Map<CloudKind, CloudDependent<?>> own, CloudDependent<?> firewall, CloudDependent<?> groups) {
    WorkflowBuilder<LoadBalancer> workflow = new WorkflowBuilder<>();
    workflow
        .addDependentResourceAndConfigure(firewall)
        .withDeletePostcondition(goneUnlessUsed(CloudKind.FIREWALL, shared::firewall));
    workflow
        .addDependentResourceAndConfigure(groups)
        .withDeletePostcondition(goneUnlessUsed(CloudKind.INSTANCE_GROUP, shared::instanceGroups));
    own.forEach(
        (kind, dependent) ->
            workflow
                .addDependentResourceAndConfigure(dependent)
                .dependsOn(firewall, groups)
                .withDeletePostcondition(gone(kind)));
    return workflow.build();
  }

  @Override
  public boolean serves(LoadBalancer loadBalancer) {
    return loadBalancer.getSpec().gcp() != null;
  }

  @Override
  public List<EventSource<?, LoadBalancer>> eventSources() {
    timers = new RequeueTimers();
    List<EventSource<?, LoadBalancer>> sources = new ArrayList<>();
    sources.add(timers);
    Arrays.stream(CloudKind.values()).forEach(kind -> sources.add(ownersOf(objects.cache(kind))));
    sources.add(
        CacheEventSource.on(caches.tables(), change -> gcpLoadBalancersOf(change.versions())));
    sources.add(
        CacheEventSource.on(
            caches.services(),
            change -> companions.users(change.key()).map(ObjectKey::clusterScoped)));
    // A new forwarding rule may wait for an address that its tables' former load balancer holds.
    sources.add(
        CacheEventSource.on(
            objects.cache(CloudKind.FORWARDING_RULE),
            change ->
                gcpLoadBalancersOf(
                    change
                        .versions()
                        .flatMap(ConfigConnectorObjects::owner)
                        .flatMap(owner -> usage.tablesOn(owner.name()).stream()))));
    sources.add(
        CacheEventSource.on(
            caches.secrets(),
            change ->
                gcpLoadBalancersOf(
                    change
                        .versions()
                        .flatMap(copy -> KeyPairCopies.sourceOf(copy).stream())
                        .flatMap(secret -> tablesBySecret.get(secret).stream()))));
    sources.add(
        CacheEventSource.on(
            caches.nodes(),
            change ->
                change.alters(ComputeInstance::of)
                    ? CacheEventSource.keys(byUseOfNodes.get(true))
                    : Stream.empty()));
    return sources;
  }

  @Override
  public void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    CloudScope scope = CloudScope.of(loadBalancer);
    String name = scope.owner();
    if (blockingProblem(loadBalancer).isPresent()) {
      timers.after(RECHECK, name);
      return;
    }
    Map<String, ObservedObject> found = objects.of(scope.key());
    CloudPlan plan = plan(loadBalancer, found);
    if (plan.awaitsRoutes()) {
      timers.after(RECHECK, name);
    }
    plan.recheckAt()
        .ifPresent(
            time -> timers.after(Duration.between(clock.instant(), time).plus(CATCH_UP), name));
    WorkflowInput.put(context, plan);
    WorkflowInput.put(context, new CloudDependent.Changes(scope, found, plan.steps()));
    WorkflowInput.put(
        context,
        new CompanionServices.Dependent.Desired(
            CompanionService.of(loadBalancer, usage.tablesOn(name), cluster)));
    RefusedWrites.throwAfter(context, () -> provisioning.reconcile(loadBalancer, context));
  }

  @Override
  public boolean tearDown(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    CloudScope scope = CloudScope.of(loadBalancer);
    Map<String, ObservedObject> found = objects.of(scope.key());
    WorkflowInput.put(
        context,
        new CloudDependent.Changes(
            scope, found, CloudWriteOrder.next(List.of(), found, name -> false)));
    return RefusedWrites.throwAfter(context, () -> teardown.cleanup(loadBalancer, context))
        .allPostConditionsMet();
  }

  @Override
  public Observation observe(LoadBalancer loadBalancer) {
    long seen = caches.tables().revision();
    CloudPlan plan = plan(loadBalancer, objects.of(CloudScope.of(loadBalancer).key()));
    LoadBalancerStatus status = plan.status();
    long before = loadBalancer.servedRevision();
    // Our own writes enter the cache ahead of the watch, so an older table may still be missing.
    if (status.servedRevision() > Math.max(seen, before)) {
      status = status.withServedRevision(before);
      timers.after(CATCH_UP, loadBalancer.getMetadata().getName());
    }
    return new Observation(status, status.cloudOrNone().problems(), plan.unavailable());
  }

  @Override
  public void sweep() {
    IndependentWrites.all(orphans::sweep, companions::sweep);
  }

  private CloudDependent<?> sharedDependent(
      CloudKind kind, Function<LoadBalancer, SharedCloudObjects.State> state) {
    return new SharedCloudObjects.Dependent<>(
        objects.cache(kind),
        writer,
        loadBalancer ->
            blockingProblem(loadBalancer).isPresent()
                ? new CloudDependent.Changes(CloudScope.of(loadBalancer), Map.of(), List.of())
                : shared.changes(state.apply(loadBalancer)));
  }

  private Condition<?, LoadBalancer> gone(CloudKind kind) {
    return (dependent, loadBalancer, context) ->
        !objects.any(kind, CloudScope.of(loadBalancer).key());
  }

  private Condition<?, LoadBalancer> goneUnlessUsed(
      CloudKind kind, Function<LoadBalancer, SharedCloudObjects.State> state) {
    return (dependent, loadBalancer, context) ->
        blockingProblem(loadBalancer).isPresent()
            || !state.apply(loadBalancer).awaitsDeletion(kind);
  }

  private CloudPlan plan(LoadBalancer loadBalancer, Map<String, ObservedObject> found) {
    CloudScope scope = CloudScope.of(loadBalancer);
    List<SharedCloudObjects.State> states = shared.usedBy(loadBalancer);
    CloudSnapshot snapshot =
        new CloudSnapshot(
            loadBalancer,
            usage.tablesOn(scope.owner()),
            found,
            states.stream().flatMap(SharedCloudObjects.State::inUse).toList(),
            states.stream().allMatch(SharedCloudObjects.State::isComplete),
            cluster,
            other ->
                caches
                    .loadBalancers()
                    .get(other)
                    .filter(this::serves)
                    .map(each -> objects.of(CloudScope.of(each).key()))
                    .orElse(Map.of()),
            () -> pendingTables.mayWant(scope.owner()),
            clock.instant(),
            switchDelay);
    return blockingProblem(loadBalancer)
        .map(problem -> CloudPlan.blocked(snapshot, problem))
        .orElseGet(() -> CloudPlan.of(snapshot));
  }

  /** Why nothing can be written for this load balancer, if so. */
  private Optional<Problem> blockingProblem(LoadBalancer loadBalancer) {
    ObjectField field =
        new ObjectField(
            LoadBalancerClass.KIND,
            ObjectKey.clusterScoped(loadBalancer.getSpec().loadBalancerClass()),
            "spec.gcp");
    if (CloudScope.of(loadBalancer).settings().namespace().equals(caches.namespace())) {
      return Optional.of(
          Reason.INVALID_SETTING.at(
              field.child("namespace"),
              "it is the operator's own, where HAProxy pods can read every Secret",
              "Use a class with a namespace of its own"));
    }
    return objects
        .missingKind()
        .map(
            kind ->
                Reason.CONFIG_CONNECTOR_MISSING.at(
                    field,
                    "the cluster does not know " + HasMetadata.getFullResourceName(kind.type()),
                    "Install Config Connector"));
  }

  private <T extends HasMetadata> EventSource<T, LoadBalancer> ownersOf(WatchCache<T> cache) {
    return CacheEventSource.on(
        cache,
        change ->
            change
                .versions()
                .flatMap(ConfigConnectorObjects::owner)
                .map(ObjectKey::name)
                .distinct()
                .flatMap(
                    owner ->
                        CloudScope.isShared(owner)
                            ? CacheEventSource.keys(bySharedOwner.get(owner))
                            : Stream.of(ObjectKey.clusterScoped(owner))));
  }

  private Stream<ObjectKey> gcpLoadBalancersOf(Stream<RouteTable> tables) {
    return tables
        .flatMap(table -> table.loadBalancers().stream())
        .filter(name -> caches.loadBalancers().get(name).filter(this::serves).isPresent())
        .map(ObjectKey::clusterScoped);
  }

  private static Stream<GcpSettings> settings(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().gcp());
  }
}
