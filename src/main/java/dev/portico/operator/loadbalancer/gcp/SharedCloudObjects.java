package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudStatus;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.operator.loadbalancer.gcp.resources.ComputeInstance;
import dev.portico.operator.loadbalancer.gcp.resources.DesiredObject;
import dev.portico.operator.loadbalancer.gcp.resources.FirewallRule;
import dev.portico.operator.loadbalancer.gcp.resources.InstanceGroups;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.operator.loadbalancer.gcp.resources.RequiredPort;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Plans the firewall rule and the instance groups. They follow from what all load balancers need,
 * so any one's reconciliation can update them, and they are deleted with their last user.
 */
@Singleton
final class SharedCloudObjects {

  private final OperatorCaches caches;
  private final ConfigConnectorObjects objects;
  private final CacheIndex<RequiredPort, ?> healthChecksByPort;
  private final CacheIndex<ObjectKey, ?> backendsByUse;
  private final CacheIndex<ClassPort, RouteTable> tablesByNodePort;
  private final CacheIndex<ClassPort, RouteTable> tablesByOpenPort;
  private final CacheIndex<String, Ingress> publishingGroups;
  private final CacheIndex<ComputeInstance, Node> instances;

  private record ClassPort(String loadBalancerClass, int port) {}

  /** One owner's shared objects. */
  record State(CloudScope scope, List<DesiredObject> wanted, Map<String, ObservedObject> found) {
    Stream<ObservedObject> inUse() {
      return wanted.stream().flatMap(each -> Stream.ofNullable(found.get(each.name())));
    }

    boolean isComplete() {
      return inUse().filter(each -> !each.object().isMarkedForDeletion()).count() == wanted.size();
    }

    /** Whether the last user has left, and the objects are still there. */
    boolean awaitsDeletion(CloudKind kind) {
      // On a Shared VPC the firewall rule may be an administrator's to delete.
      return wanted.isEmpty()
          && found.values().stream()
              .filter(each -> each.kind() == kind)
              .anyMatch(
                  each ->
                      each.kind() != CloudKind.FIREWALL
                          || !each.object().isMarkedForDeletion()
                          || each.failure().isEmpty());
    }
  }

  SharedCloudObjects(OperatorCaches caches, ConfigConnectorObjects objects) {
    this.caches = caches;
    this.objects = objects;
    instances = caches.nodes().index(node -> ComputeInstance.of(node).stream().toList());
    healthChecksByPort =
        objects
            .cache(CloudKind.HEALTH_CHECK)
            .index(check -> RequiredPort.recordedOn(ObservedObject.of(check)));
    backendsByUse =
        objects
            .cache(CloudKind.BACKEND_SERVICE)
            .index(
                backend ->
                    ObservedObject.of(backend).uses().stream()
                        .map(ObjectKey.of(backend)::sibling)
                        .toList());
    tablesByOpenPort = caches.tables().index(table -> ports(table, RequiredPort::openPorts));
    tablesByNodePort = caches.tables().index(table -> ports(table, RequiredPort::nodePort));
    publishingGroups =
        caches
            .ingresses()
            .index(
                ingress ->
                    publishesGroups(ingress) ? List.of(CloudStatus.INSTANCE_GROUPS) : List.of());
  }

  /** The objects that this load balancer uses. */
  List<State> usedBy(LoadBalancer loadBalancer) {
    return CloudScope.of(loadBalancer).settings().usesInstanceGroups()
        ? List.of(firewall(loadBalancer), instanceGroups(loadBalancer))
        : List.of(firewall(loadBalancer));
  }

  State firewall(LoadBalancer loadBalancer) {
    String className = loadBalancer.getSpec().loadBalancerClass();
    CloudScope scope = CloudScope.ofFirewall(classSettings(loadBalancer), className);
    return new State(
        scope,
        FirewallRule.wanted(scope, requiredPorts(scope, tablesByOpenPort, className::equals)),
        objects.of(scope.key()));
  }

  State instanceGroups(LoadBalancer loadBalancer) {
    CloudScope scope = CloudScope.ofInstanceGroups(classSettings(loadBalancer));
    Map<String, ObservedObject> found = objects.of(scope.key());
    SortedSet<Integer> nodePorts =
        requiredPorts(scope, tablesByNodePort, name -> uses(name, scope));
    if (isMultiClusterTableMissing()) {
      found.values().forEach(group -> nodePorts.addAll(InstanceGroups.ports(group)));
    }
    return new State(
        scope,
        nodePorts.isEmpty()
            ? List.of()
            : InstanceGroups.wanted(
                scope, nodePorts, List.copyOf(instances.keys()), found.values()),
        found);
  }

  /** The writes that are safe now. A group stays while any backend service refers to it. */
  CloudDependent.Changes changes(State state) {
    return new CloudDependent.Changes(
        state.scope(),
        state.found(),
        CloudWriteOrder.next(
            state.wanted(),
            state.found(),
            name -> backendsByUse.any(state.scope().key().sibling(name)).isPresent()));
  }

  /**
   * Prefers the class's: while a change spreads, its load balancers would undo each other's writes.
   */
  private GcpSettings classSettings(LoadBalancer loadBalancer) {
    GcpSettings own = CloudScope.of(loadBalancer).settings();
    return caches
        .classes()
        .get(loadBalancer.getSpec().loadBalancerClass())
        .map(each -> each.getSpec().gcp())
        .filter(own::namesSameResourcesAs)
        .orElse(own);
  }

  /** The multi-cluster scheme has no object of its own that could remember such a table's ports. */
  boolean isMultiClusterTableMissing() {
    return publishingGroups.get(CloudStatus.INSTANCE_GROUPS).stream()
        .anyMatch(
            ingress ->
                caches
                    .tables()
                    .get(ObjectKey.of(ingress))
                    .filter(table -> table.getStatus() != null && table.frozenBy().isEmpty())
                    .isEmpty());
  }

  /** Reads health checks and tables, so that deleting either by accident closes no port in use. */
  private SortedSet<Integer> requiredPorts(
      CloudScope scope, CacheIndex<ClassPort, RouteTable> tables, Predicate<String> ofClass) {
    return Stream.concat(
            healthChecksByPort.keys().stream()
                .filter(required -> required.scope().equals(scope.key()))
                .map(RequiredPort::port),
            tables.keys().stream()
                .filter(each -> ofClass.test(each.loadBalancerClass()))
                .map(ClassPort::port))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private boolean uses(String loadBalancerClass, CloudScope groups) {
    return caches
        .classes()
        .get(loadBalancerClass)
        .map(found -> found.getSpec().gcp())
        .filter(gcp -> CloudScope.ofInstanceGroups(gcp).key().equals(groups.key()))
        .isPresent();
  }

  private static boolean publishesGroups(Ingress ingress) {
    Map<String, String> annotations = ingress.getMetadata().getAnnotations();
    return ingress.hasFinalizer(StoredNames.FINALIZER)
        && !ingress.isMarkedForDeletion()
        && annotations.containsKey(CloudStatus.INSTANCE_GROUPS)
        && CloudStatus.namePorticoResources(annotations);
  }

  private static List<ClassPort> ports(
      RouteTable table, Function<BackendSettings, Stream<Integer>> ports) {
    return table.getSpec().attachments().stream()
        .flatMap(
            placement ->
                table.getSpec().backends().stream()
                    .filter(backend -> backend.cloud() != null)
                    .flatMap(ports)
                    .map(port -> new ClassPort(placement.loadBalancerClass(), port)))
        .toList();
  }

  /** Plans and writes for one load balancer at a time, or an older plan could overwrite a newer. */
  @Ignore
  static final class Dependent<R extends HasMetadata> extends CloudDependent<R> {
    Dependent(WatchCache<R> cache, ApiWriter writer, Function<LoadBalancer, Changes> planner) {
      super(cache, writer, (loadBalancer, context) -> planner.apply(loadBalancer));
      setName("Shared" + name());
    }

    @Override
    public synchronized ReconcileResult<R> reconcile(
        LoadBalancer primary, Context<LoadBalancer> context) {
      return super.reconcile(primary, context);
    }
  }
}
