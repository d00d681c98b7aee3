package dev.portico.offline;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.BackendSettings;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.balancer.gcp.plan.CloudPlan;
import dev.portico.balancer.gcp.plan.CloudSnapshot;
import dev.portico.balancer.gcp.plan.Firewalls;
import dev.portico.balancer.gcp.plan.Found;
import dev.portico.balancer.gcp.plan.InstanceGroups;
import dev.portico.balancer.gcp.plan.Machine;
import dev.portico.balancer.gcp.plan.Need;
import dev.portico.balancer.gcp.plan.Ordering;
import dev.portico.balancer.gcp.plan.Site;
import dev.portico.balancer.gcp.plan.Step;
import dev.portico.balancer.gcp.plan.Wanted;
import io.fabric8.kubernetes.api.model.HasMetadata;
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

/** Follows a cloud load balancer's plan to its end, in a cloud that grants every wish at once. */
final class StandInCloud {
  /** A plan is done in under ten. */
  private static final int MAX_PASSES = 50;

  private static final Machine NODE = new Machine(StandInCluster.ZONE, "stand-in", true);

  private final ObjectStore cluster;
  private final Map<String, Map<String, Found>> byOwner = new TreeMap<>();

  StandInCloud(ObjectStore cluster) {
    this.cluster = cluster;
  }

  /** Also sets the load balancer's status. */
  void provision(LoadBalancer loadBalancer, List<RouteTable> tables) {
    Site site = Site.of(loadBalancer);
    Map<String, Found> found = objectsOf(site);
    List<Found> shared = shared(site.settings(), loadBalancer.getSpec().loadBalancerClass());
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
                  () -> false));
      loadBalancer.setStatus(plan.status());
      if (plan.steps().isEmpty()) {
        return;
      }
      plan.steps().forEach(step -> take(step, site));
    }
    throw new IllegalStateException("The plan of " + site.owner() + " does not come to rest");
  }

  /** Without their status. Call it last. */
  List<HasMetadata> objects() {
    List<HasMetadata> objects =
        byOwner.values().stream()
            .flatMap(owned -> owned.values().stream().sorted(Comparator.comparing(Found::kind)))
            .map(Found::object)
            .toList();
    for (HasMetadata object : objects) {
      if (object instanceof ComputeObject compute) {
        compute.setStatus(null);
      }
    }
    return objects;
  }

  private List<Found> shared(GcpSettings settings, String className) {
    Site firewall = Site.ofFirewall(settings, className);
    Site groups = Site.ofInstanceGroups(settings);
    if (!byOwner.containsKey(firewall.owner())) {
      make(Firewalls.wanted(firewall, ports(className::equals, Need::openPorts)), firewall);
      make(
          InstanceGroups.wanted(groups, ports(any -> true, Need::nodePort), List.of(NODE)), groups);
    }
    return Stream.of(firewall, groups)
        .limit(settings.usesInstanceGroups() ? 2 : 1)
        .flatMap(site -> objectsOf(site).values().stream())
        .toList();
  }

  private SortedSet<Integer> ports(
      Predicate<String> ofClass, Function<BackendSettings, Stream<Integer>> needed) {
    return cluster.all(RouteTable.class).stream()
        .map(RouteTable::getSpec)
        .filter(
            spec -> spec.placement() != null && ofClass.test(spec.placement().loadBalancerClass()))
        .flatMap(spec -> spec.backends().stream())
        .filter(backend -> backend.cloud() != null)
        .flatMap(needed)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private void make(List<Wanted> wanted, Site site) {
    Ordering.next(wanted, objectsOf(site), name -> false).forEach(step -> take(step, site));
  }

  private void take(Step step, Site site) {
    if (!(step instanceof Step.Write write)) {
      objectsOf(site).remove(((Step.Delete) step).found().name());
      return;
    }
    HasMetadata object = site.object(new Step.Write(write.wanted(), Set.of()));
    if (object instanceof ComputeObject compute) {
      ObjectNode status = JsonNodeFactory.instance.objectNode().put("observedGeneration", 0);
      status.putArray("conditions").addObject().put("type", "Ready").put("status", "True");
      status.putObject("observedState").put("expireTime", "issued");
      compute.setStatus(status);
    }
    objectsOf(site).put(write.wanted().name(), Found.of(object));
  }

  private Map<String, Found> objectsOf(Site site) {
    return byOwner.computeIfAbsent(site.owner(), unused -> new TreeMap<>());
  }
}
