package dev.portico.cli.plan;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Attachment;
import dev.portico.api.BackendSettings;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.configconnector.Compute;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.operator.loadbalancer.gcp.resources.CloudPlan;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudSnapshot;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWrite;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.operator.loadbalancer.gcp.resources.ComputeInstance;
import dev.portico.operator.loadbalancer.gcp.resources.DesiredObject;
import dev.portico.operator.loadbalancer.gcp.resources.FirewallRule;
import dev.portico.operator.loadbalancer.gcp.resources.InstanceGroups;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.operator.loadbalancer.gcp.resources.RequiredPort;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs a cloud load balancer's plan to completion, as if every write succeeded at once. */
final class SimulatedCloud {
  /** A plan needs fewer than ten passes. */
  private static final int MAX_PASSES = 50;

  private static final String NAMED_IP = "192.0.2.1";
  private static final ComputeInstance NODE =
      new ComputeInstance(SimulatedCluster.ZONE, "", "stand-in", true);

  private final ObjectStore cluster;
  private final Map<String, Map<String, ObservedObject>> byOwner = new TreeMap<>();

  SimulatedCloud(ObjectStore cluster) {
    this.cluster = cluster;
  }

  /** Also sets the load balancer's status. */
  void provision(LoadBalancer loadBalancer, List<RouteTable> tables) {
    CloudScope scope = CloudScope.of(loadBalancer);
    Map<String, ObservedObject> found = objectsOf(scope);
    List<ObservedObject> shared =
        shared(scope.settings(), loadBalancer.getSpec().loadBalancerClass());
    for (int pass = 0; pass < MAX_PASSES; pass++) {
      CloudPlan plan =
          CloudPlan.of(
              new CloudSnapshot(
                  loadBalancer,
                  tables,
                  found,
                  shared,
                  true,
                  cluster,
                  other -> Map.of(),
                  () -> false,
                  Instant.EPOCH,
                  Duration.ZERO));
      loadBalancer.setStatus(plan.status());
      if (plan.steps().isEmpty()) {
        return;
      }
      plan.steps().forEach(step -> apply(step, scope));
    }
    throw new IllegalStateException("The plan of " + scope.owner() + " does not come to rest");
  }

  /** Returns the objects. This clears their status, so call it last. */
  List<HasMetadata> objects() {
    List<HasMetadata> objects =
        byOwner.values().stream()
            .flatMap(
                owned -> owned.values().stream().sorted(Comparator.comparing(ObservedObject::kind)))
            .map(ObservedObject::object)
            .toList();
    for (HasMetadata object : objects) {
      if (object instanceof ComputeObject compute) {
        compute.setStatus(null);
      }
    }
    return objects;
  }

  private List<ObservedObject> shared(GcpSettings settings, String className) {
    CloudScope firewall = CloudScope.ofFirewall(settings, className);
    CloudScope groups = CloudScope.ofInstanceGroups(settings);
    if (!byOwner.containsKey(firewall.owner())) {
      create(
          FirewallRule.wanted(firewall, ports(className::equals, RequiredPort::openPorts)),
          firewall);
      create(
          InstanceGroups.wanted(
              groups, ports(any -> true, RequiredPort::nodePort), List.of(NODE), List.of()),
          groups);
    }
    return Stream.of(firewall, groups)
        .limit(settings.usesInstanceGroups() ? 2 : 1)
        .flatMap(scope -> objectsOf(scope).values().stream())
        .toList();
  }

  private SortedSet<Integer> ports(
      Predicate<String> ofClass, Function<BackendSettings, Stream<Integer>> needed) {
    return cluster.all(RouteTable.class).stream()
        .map(RouteTable::getSpec)
        .filter(
            spec ->
                spec.attachments().stream().map(Attachment::loadBalancerClass).anyMatch(ofClass))
        .flatMap(spec -> spec.backends().stream())
        .filter(backend -> backend.cloud() != null)
        .flatMap(needed)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private void create(List<DesiredObject> wanted, CloudScope scope) {
    CloudWriteOrder.next(wanted, objectsOf(scope), name -> false)
        .forEach(step -> apply(step, scope));
  }

  private void apply(CloudWrite step, CloudScope scope) {
    if (!(step instanceof CloudWrite.Write write)) {
      objectsOf(scope).remove(((CloudWrite.Delete) step).found().name());
      return;
    }
    HasMetadata object = scope.object(new CloudWrite.Write(write.wanted(), Set.of()));
    if (object instanceof ComputeObject compute) {
      ObjectNode status = JsonNodeFactory.instance.objectNode().put("observedGeneration", 0);
      status.putArray("conditions").addObject().put("type", "Ready").put("status", "True");
      status.putObject("observedState").put("expireTime", "issued");
      compute.setStatus(status);
      if (object instanceof Compute.ForwardingRule && !compute.getSpec().has("target")) {
        // A rule without a target exists only to read the IP of a named address.
        compute.getSpec().putObject("ipAddress").put("ip", NAMED_IP);
      }
    }
    objectsOf(scope).put(write.wanted().name(), ObservedObject.of(object));
  }

  private Map<String, ObservedObject> objectsOf(CloudScope scope) {
    return byOwner.computeIfAbsent(scope.owner(), unused -> new TreeMap<>());
  }
}
