package dev.portico.balancer.gcp.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** One unmanaged group for each zone, with a named port for each node port in use. */
public final class InstanceGroups {
  private static final int MAX_MACHINES = 2000;

  private InstanceGroups() {}

  public static List<Wanted> wanted(
      Site site, SortedSet<Integer> nodePorts, List<Machine> machines) {
    if (nodePorts.isEmpty()) {
      return List.of();
    }
    return machines.stream()
        .collect(Collectors.groupingBy(Machine::zone, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(zone -> group(site, zone.getKey(), zone.getValue(), nodePorts))
        .toList();
  }

  public static List<Integer> ports(Found group) {
    return group.spec().path("namedPort").findValues("port").stream().map(JsonNode::asInt).toList();
  }

  static String portName(int nodePort) {
    return "port" + nodePort;
  }

  static String link(GcpSettings settings, Found group) {
    return zoneLink(settings, group) + "/instanceGroups/" + group.name();
  }

  /** Whether the port is named in the cloud, or waiting for that is of no use. */
  static boolean haveSettled(List<Found> groups, int nodePort) {
    return groups.stream()
        .allMatch(
            group ->
                ports(group).contains(nodePort)
                    && (group.isApplied() || group.failure().isPresent()));
  }

  /** The value of ingress-gce's annotation for the multi-cluster class. */
  static String annotation(GcpSettings settings, List<Found> groups) {
    ArrayNode list = JsonNodeFactory.instance.arrayNode();
    for (Found group : groups) {
      list.addObject().put("Name", group.name()).put("Zone", zoneLink(settings, group));
    }
    return list.toString();
  }

  private static String zoneLink(GcpSettings settings, Found group) {
    String zone = group.spec().path("zone").asText();
    return Site.API + "projects/" + settings.project() + "/zones/" + zone;
  }

  private static Wanted group(
      Site site, String zone, List<Machine> machines, SortedSet<Integer> nodePorts) {
    ObjectNode spec = Specs.with("networkRef", site.network()).put("zone", zone);
    // An empty list may not empty a group, and a zone whose nodes are all unready has more likely
    // lost the control plane than its pods. The health check decides then.
    boolean anyReady = machines.stream().anyMatch(Machine::ready);
    ArrayNode instances = spec.putArray("instances");
    machines.stream()
        .filter(machine -> machine.ready() || !anyReady)
        .map(Machine::link)
        .sorted()
        .limit(MAX_MACHINES)
        .forEach(link -> instances.add(Specs.external(link)));
    ArrayNode ports = spec.putArray("namedPort");
    nodePorts.forEach(port -> ports.add(Specs.named(portName(port)).put("port", port)));
    return Wanted.of(
        CloudKind.INSTANCE_GROUP, site.name(CloudKind.INSTANCE_GROUP, zone, zone, ""), spec);
  }
}
