package dev.portico.dataplane.node.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.ObjectKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Judges one family's tracked UDP flows against the Services that are in force. Not thread-safe.
 */
public final class UdpFlows {
  /**
   * A tracked flow.
   *
   * @param destination where the client sends
   * @param backend who answers; the destination itself if nothing translated it
   * @param ours whether Portico's rules translated it
   */
  public record Flow(IpPort destination, IpPort backend, boolean ours) {}

  /** An address and port of a Service. A node port has no address. */
  private record Door(Optional<Ip> ip, int port) {}

  private final Map<ObjectKey, List<PortPlan>> services = new HashMap<>();
  private final Map<Door, List<PortPlan>> open = new HashMap<>();

  /** Doors that no Service has any more, with the version that closed them. */
  private final Map<Door, Long> closed = new HashMap<>();

  private long version;

  /** Takes a Service's ports, and says whether any flow may have gone stale. */
  public boolean update(ObjectKey service, List<PortPlan> ports) {
    List<PortPlan> after = ports.stream().filter(port -> port.protocol() == Protocol.UDP).toList();
    List<PortPlan> before = services.getOrDefault(service, List.of());
    if (before.equals(after)) {
      return false;
    }
    version++;
    services.compute(service, (key, old) -> after.isEmpty() ? null : after);
    for (PortPlan port : before) {
      for (Door door : doors(port)) {
        List<PortPlan> claims = requireNonNull(open.get(door));
        claims.remove(port);
        if (claims.isEmpty()) {
          open.remove(door);
          closed.put(door, version);
        }
      }
    }
    for (PortPlan port : after) {
      for (Door door : doors(port)) {
        open.computeIfAbsent(door, unused -> new ArrayList<>(1)).add(port);
        closed.remove(door);
      }
    }
    return true;
  }

  public long version() {
    return version;
  }

  /** Takes the news that no flow is left that was stale at this version. */
  public void cleanedUpTo(long cleaned) {
    closed.values().removeIf(closedAt -> closedAt <= cleaned);
  }

  /** The set holds this node's addresses on which node ports answer. */
  public boolean isStale(Flow flow, Set<Ip> nodePortIps) {
    IpPort destination = flow.destination();
    List<Door> doors = new ArrayList<>();
    doors.add(new Door(Optional.of(destination.ip()), destination.port()));
    // The same port on another host is none of this node's business.
    if (nodePortIps.contains(destination.ip())) {
      doors.add(new Door(Optional.empty(), destination.port()));
    }
    for (Door door : doors) {
      List<PortPlan> claims = open.get(door);
      if (claims != null) {
        return claims.stream()
            .noneMatch(port -> port.endpoints().serving().contains(flow.backend()));
      }
    }
    // The mark finds those of a Service that was deleted while no agent ran.
    return flow.ours() || doors.stream().anyMatch(closed::containsKey);
  }

  private static List<Door> doors(PortPlan port) {
    PortPlan.External external = port.external();
    List<Door> doors = new ArrayList<>();
    Stream.of(List.of(port.clusterIp()), external.externalIps(), external.loadBalancerIps())
        .flatMap(List::stream)
        .forEach(ip -> doors.add(new Door(Optional.of(ip), port.port())));
    if (external.nodePort() != 0) {
      doors.add(new Door(Optional.empty(), external.nodePort()));
    }
    return doors;
  }
}
