package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** One unmanaged group for each zone, with a named port for each node port in use. */
public final class InstanceGroups {
  private static final int MAX_MACHINES = 2000;

  private InstanceGroups() {}

  public static List<DesiredObject> wanted(
      CloudScope scope,
      SortedSet<Integer> nodePorts,
      List<ComputeInstance> machines,
      Collection<ObservedObject> existing) {
    if (nodePorts.isEmpty()) {
      return List.of();
    }
    Set<String> members =
        existing.stream()
            .flatMap(group -> group.spec().path("instances").findValuesAsText("external").stream())
            .collect(Collectors.toSet());
    return machines.stream()
        .collect(Collectors.groupingBy(ComputeInstance::zone, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(zone -> group(scope, zone.getKey(), inOneSubnet(zone.getValue(), members), nodePorts))
        .toList();
  }

  public static List<Integer> ports(ObservedObject group) {
    return group.spec().path("namedPort").findValues("port").stream().map(JsonNode::asInt).toList();
  }

  static String portName(int nodePort) {
    return "port" + nodePort;
  }

  static String link(GcpSettings settings, ObservedObject group) {
    return zoneLink(settings, group) + "/instanceGroups/" + group.name();
  }

  /** Whether the port is named in the cloud, or waiting for that is of no use. */
  static boolean haveSettled(List<ObservedObject> groups, int nodePort) {
    return groups.stream()
        .allMatch(
            group ->
                ports(group).contains(nodePort)
                    && (group.isApplied() || group.failure().isPresent()));
  }

  /** The value of ingress-gce's annotation for the multi-cluster class. */
  static String annotation(GcpSettings settings, List<ObservedObject> groups) {
    ArrayNode list = JsonNodeFactory.instance.arrayNode();
    for (ObservedObject group : groups) {
      list.addObject().put("Name", group.name()).put("Zone", zoneLink(settings, group));
    }
    return list.toString();
  }

  /**
   * The cloud refuses a group that spans subnets, and any node passes a request on to any pod. The
   * subnet with the most nodes is taken. Members count twice, so that scaling seldom changes it.
   */
  private static List<ComputeInstance> inOneSubnet(
      List<ComputeInstance> machines, Set<String> members) {
    return Collections.max(
        machines.stream()
            .collect(
                Collectors.groupingBy(ComputeInstance::subnet, TreeMap::new, Collectors.toList()))
            .values(),
        Comparator.comparingInt(
            (List<ComputeInstance> those) ->
                those.stream().mapToInt(each -> members.contains(each.link()) ? 2 : 1).sum()));
  }

  private static String zoneLink(GcpSettings settings, ObservedObject group) {
    String zone = group.spec().path("zone").asText();
    return CloudScope.API + "projects/" + settings.project() + "/zones/" + zone;
  }

  private static DesiredObject group(
      CloudScope scope, String zone, List<ComputeInstance> machines, SortedSet<Integer> nodePorts) {
    ObjectNode spec = JsonSpecs.with("networkRef", scope.network()).put("zone", zone);
    // An empty list may not empty a group, and a zone whose nodes are all unready has more likely
    // lost the control plane than its pods. The health check decides then.
    boolean anyReady = machines.stream().anyMatch(ComputeInstance::ready);
    ArrayNode instances = spec.putArray("instances");
    machines.stream()
        .filter(machine -> machine.ready() || !anyReady)
        .map(ComputeInstance::link)
        .sorted()
        .limit(MAX_MACHINES)
        .forEach(link -> instances.add(JsonSpecs.external(link)));
    ArrayNode ports = spec.putArray("namedPort");
    nodePorts.forEach(port -> ports.add(JsonSpecs.named(portName(port)).put("port", port)));
    return DesiredObject.of(
        CloudKind.INSTANCE_GROUP, scope.name(CloudKind.INSTANCE_GROUP, zone, zone, ""), spec);
  }
}
