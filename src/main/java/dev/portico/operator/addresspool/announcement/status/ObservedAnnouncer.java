package dev.portico.operator.addresspool.announcement.status;

import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.pool.NodeSubnets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** An agent's last report, and for how long its Lease has not changed. */
public record ObservedAnnouncer(AnnouncerReport report, long quietMillis) {
  /** Long enough that replacing an agent's pod does not change any condition. */
  private static final Duration SILENT = Duration.ofSeconds(30);

  private static final Duration ABANDONED = Duration.ofMinutes(10);

  public static NodeSubnets subnets(List<ObservedAnnouncer> announcers) {
    Set<Cidr> subnets =
        announcers.stream()
            .flatMap(each -> each.report().subnets().stream())
            .collect(Collectors.toSet());
    return new NodeSubnets(
        subnets,
        subnets.stream()
            .flatMap(subnet -> NodeSubnets.broadcastOf(subnet).stream())
            .filter(
                address -> announcers.stream().anyMatch(each -> each.treatsAsHostAddress(address)))
            .collect(Collectors.toSet()));
  }

  private boolean treatsAsHostAddress(IpAddress address) {
    AnnouncerRole role = report.roleFor(address);
    return role != AnnouncerRole.NO_INTERFACE && role != AnnouncerRole.NOT_SELECTED;
  }

  public boolean hasExpired() {
    return quietMillis > AnnouncerReport.LEASE_MILLIS;
  }

  public boolean isSilent() {
    return quietMillis > SILENT.toMillis();
  }

  /**
   * Whether its Lease may be deleted. A partitioned owner may come back, and the other agents
   * recognise it only by its Lease.
   */
  public boolean isAbandoned(boolean nodeExists) {
    return quietMillis > ABANDONED.toMillis()
        && !(nodeExists && report.roles().containsValue(AnnouncerRole.HOLDING));
  }
}
