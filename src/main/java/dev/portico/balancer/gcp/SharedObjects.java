package dev.portico.balancer.gcp;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudStatus;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.gcp.plan.CloudKind;
import dev.portico.balancer.gcp.plan.Firewalls;
import dev.portico.balancer.gcp.plan.Found;
import dev.portico.balancer.gcp.plan.InstanceGroups;
import dev.portico.balancer.gcp.plan.Machine;
import dev.portico.balancer.gcp.plan.Need;
import dev.portico.balancer.gcp.plan.Ordering;
import dev.portico.balancer.gcp.plan.Site;
import dev.portico.balancer.gcp.plan.Wanted;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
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
 * The firewall rule and the instance groups. They follow from what all load balancers need, so any
 * one's pass can keep them, and they go with their last user.
 */
@Singleton
final class SharedObjects {
  final WatchCache<Node> nodes;

  private final OperatorCaches caches;
  private final CloudObjects objects;
  private final Index<Need, ?> checksByNeed;
  private final Index<ObjectKey, ?> backendsByUse;
  private final Index<ClassPort, RouteTable> tablesByNodePort;
  private final Index<ClassPort, RouteTable> tablesByOpenPort;
  private final Index<String, Ingress> publishingGroups;
  private final Index<Machine, Node> machines;

  private record ClassPort(String loadBalancerClass, int port) {}

  /** One owner's shared objects. */
  record Part(Site site, List<Wanted> wanted, Map<String, Found> found) {
    Stream<Found> inUse() {
      return wanted.stream().flatMap(each -> Stream.ofNullable(found.get(each.name())));
    }

    boolean isComplete() {
      return inUse().filter(each -> !each.object().isMarkedForDeletion()).count() == wanted.size();
    }

    /** Whether the last user has left, and the objects are still there. */
    boolean isLeaving() {
      return wanted.isEmpty() && !found.isEmpty();
    }
  }

  SharedObjects(OperatorCaches caches, CloudObjects objects) {
    this.caches = caches;
    this.objects = objects;
    nodes = caches.nodes();
    machines = nodes.index(node -> Machine.of(node).stream().toList());
    checksByNeed =
        objects.cache(CloudKind.HEALTH_CHECK).index(check -> Need.recordedOn(Found.of(check)));
    backendsByUse =
        objects
            .cache(CloudKind.BACKEND_SERVICE)
            .index(
                backend ->
                    Found.of(backend).uses().stream().map(ObjectKey.of(backend)::sibling).toList());
    tablesByOpenPort = caches.tables().index(table -> ports(table, Need::openPorts));
    tablesByNodePort = caches.tables().index(table -> ports(table, Need::nodePort));
    publishingGroups =
        caches
            .ingresses()
            .index(
                ingress ->
                    publishesGroups(ingress) ? List.of(CloudStatus.INSTANCE_GROUPS) : List.of());
  }

  /** The firewall rule's part, and then the instance groups'. */
  List<Part> of(LoadBalancer loadBalancer) {
    GcpSettings own = Site.of(loadBalancer).settings();
    String className = loadBalancer.getSpec().loadBalancerClass();
    // While a change to the class spreads, its load balancers would undo each other's writes.
    GcpSettings settings =
        caches
            .classes()
            .get(className)
            .map(each -> each.getSpec().gcp())
            .filter(own::hasPlaceOf)
            .orElse(own);
    Site firewall = Site.ofFirewall(settings, className);
    Site groups = Site.ofInstanceGroups(settings);
    Map<String, Found> foundGroups = objects.of(groups.key());
    SortedSet<Integer> nodePorts = needs(groups, tablesByNodePort, name -> uses(name, groups));
    if (isMultiClusterTableMissing()) {
      foundGroups.values().forEach(group -> nodePorts.addAll(InstanceGroups.ports(group)));
    }
    return List.of(
        new Part(
            firewall,
            Firewalls.wanted(firewall, needs(firewall, tablesByOpenPort, className::equals)),
            objects.of(firewall.key())),
        new Part(
            groups,
            nodePorts.isEmpty()
                ? List.of()
                : InstanceGroups.wanted(groups, nodePorts, List.copyOf(machines.keys())),
            foundGroups));
  }

  /** One pass at a time, or an older view could be written over a newer one. */
  synchronized void keep(LoadBalancer loadBalancer) {
    for (Part part : of(loadBalancer)) {
      objects.take(
          Ordering.next(
              part.wanted(),
              part.found(),
              name -> backendsByUse.any(part.site().key().sibling(name)).isPresent()),
          part.site()::object);
    }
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

  /** Either source alone would drop a port in use when someone deletes a table or an object. */
  private SortedSet<Integer> needs(
      Site site, Index<ClassPort, RouteTable> tables, Predicate<String> ofClass) {
    return Stream.concat(
            checksByNeed.keys().stream()
                .filter(need -> need.site().equals(site.key()))
                .map(Need::port),
            tables.keys().stream()
                .filter(each -> ofClass.test(each.loadBalancerClass()))
                .map(ClassPort::port))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private boolean uses(String loadBalancerClass, Site groups) {
    return caches
        .classes()
        .get(loadBalancerClass)
        .map(found -> found.getSpec().gcp())
        .filter(gcp -> Site.ofInstanceGroups(gcp).key().equals(groups.key()))
        .isPresent();
  }

  private static boolean publishesGroups(Ingress ingress) {
    Map<String, String> annotations = ingress.getMetadata().getAnnotations();
    return ingress.hasFinalizer(Names.FINALIZER)
        && !ingress.isMarkedForDeletion()
        && annotations.containsKey(CloudStatus.INSTANCE_GROUPS)
        && CloudStatus.arePorticos(annotations);
  }

  private static List<ClassPort> ports(
      RouteTable table, Function<BackendSettings, Stream<Integer>> ports) {
    return Stream.ofNullable(table.getSpec().placement())
        .flatMap(
            placement ->
                table.getSpec().backends().stream()
                    .filter(backend -> backend.cloud() != null)
                    .flatMap(ports)
                    .map(port -> new ClassPort(placement.loadBalancerClass(), port)))
        .toList();
  }
}
