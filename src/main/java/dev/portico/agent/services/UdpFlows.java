package dev.portico.agent.services;

import static java.util.Objects.requireNonNull;

import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.net.Protocol;
import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Decides which of one family's tracked UDP flows no longer match a Service. Not thread-safe. */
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
  private record Frontend(Optional<IpAddress> ip, int port) {}

  private final Map<ObjectKey, List<PortPlan>> services = new HashMap<>();
  private final Map<Frontend, List<PortPlan>> open = new HashMap<>();

  /** Frontends that no Service has any more, each with the version that removed it. */
  private final Map<Frontend, Long> closed = new HashMap<>();

  private long version;

  /** Records a Service's ports, and returns whether any flow may have become stale. */
  public boolean update(ObjectKey service, List<PortPlan> ports) {
    List<PortPlan> after = ports.stream().filter(port -> port.protocol() == Protocol.UDP).toList();
    List<PortPlan> before = services.getOrDefault(service, List.of());
    if (before.equals(after)) {
      return false;
    }
    version++;
    services.compute(service, (key, old) -> after.isEmpty() ? null : after);
    for (PortPlan port : before) {
      for (Frontend frontend : frontends(port)) {
        List<PortPlan> claims = requireNonNull(open.get(frontend));
        claims.remove(port);
        if (claims.isEmpty()) {
          open.remove(frontend);
          closed.put(frontend, version);
        }
      }
    }
    for (PortPlan port : after) {
      for (Frontend frontend : frontends(port)) {
        open.computeIfAbsent(frontend, unused -> new ArrayList<>(1)).add(port);
        closed.remove(frontend);
      }
    }
    return true;
  }

  public long version() {
    return version;
  }

  /** Records that all flows that were stale at this version have been deleted. */
  public void cleanedUpTo(long cleaned) {
    closed.values().removeIf(closedAt -> closedAt <= cleaned);
  }

  /** Whether to delete the flow, given the local addresses that serve node ports. */
  public boolean isStale(Flow flow, Set<IpAddress> nodePortIps) {
    IpPort destination = flow.destination();
    List<Frontend> frontends = new ArrayList<>();
    frontends.add(new Frontend(Optional.of(destination.ip()), destination.port()));
    // A flow to the same port number on another host is not for a node port of this node.
    if (nodePortIps.contains(destination.ip())) {
      frontends.add(new Frontend(Optional.empty(), destination.port()));
    }
    for (Frontend frontend : frontends) {
      List<PortPlan> claims = open.get(frontend);
      if (claims != null) {
        return claims.stream()
            .noneMatch(port -> port.endpoints().serving().contains(flow.backend()));
      }
    }
    // The connection mark identifies flows of a Service that was deleted while no agent ran.
    return flow.ours() || frontends.stream().anyMatch(closed::containsKey);
  }

  private static List<Frontend> frontends(PortPlan port) {
    PortPlan.External external = port.external();
    List<Frontend> frontends = new ArrayList<>();
    Stream.of(List.of(port.clusterIp()), external.externalIps(), external.loadBalancerIps())
        .flatMap(List::stream)
        .forEach(ip -> frontends.add(new Frontend(Optional.of(ip), port.port())));
    if (external.nodePort() != 0) {
      frontends.add(new Frontend(Optional.empty(), external.nodePort()));
    }
    return frontends;
  }
}
