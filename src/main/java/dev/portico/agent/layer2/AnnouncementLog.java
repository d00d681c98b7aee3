package dev.portico.agent.layer2;

import dev.portico.agent.layer2.election.AddressElection;
import dev.portico.agent.layer2.election.AnnouncementState;
import dev.portico.agent.layer2.election.NeighborAdvertisement;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.logging.Logger;

/** Logs and counts what happens to the addresses. */
final class AnnouncementLog {
  private static final Logger LOG = Logger.getLogger(AnnouncementLog.class);

  private final Counter taken;
  private final Counter conflicts;
  private final Map<AnnouncerRole, AtomicInteger> counts = new EnumMap<>(AnnouncerRole.class);

  /** The other host that was last logged for each address, so that it is logged only once. */
  private final Map<IpAddress, MacAddress> loggedHosts = new HashMap<>();

  private final Set<IpAddress> nodeAddressConflict = new HashSet<>();

  AnnouncementLog(MeterRegistry metrics) {
    taken = metrics.counter("portico.announce.takeovers");
    conflicts = metrics.counter("portico.announce.conflicts");
    for (AnnouncerRole role : EnumSet.complementOf(EnumSet.of(AnnouncerRole.NOT_SELECTED))) {
      AtomicInteger count = new AtomicInteger();
      counts.put(role, count);
      Gauge.builder("portico.announce.addresses", count::get)
          .tag("standing", role.label())
          .register(metrics);
    }
  }

  void stateChanged(AddressElection election, AnnouncementState before, AnnouncementState after) {
    IpAddress address = election.address();
    if (after.answers() && !before.answers()) {
      taken.increment();
      loggedHosts.remove(address);
      nodeAddressConflict.remove(address);
      LOG.infof("Announcing %s.", address);
    } else if (before.answers() && !after.answers()) {
      LOG.infof("No longer announcing %s: %s.", address, whyLost(election.eligibility()));
    } else if (after instanceof AnnouncementState.Refused refused) {
      logOtherHost(address, refused.by());
    }
    if (before instanceof AnnouncementState.Holding) {
      for (NeighborAdvertisement other : election.received()) {
        if (other.unsolicited()) {
          conflicts.increment();
          logOtherHost(address, other.from());
        }
      }
    }
  }

  void unwanted(IpAddress address, AnnouncementState last) {
    nodeAddressConflict.remove(address);
    loggedHosts.remove(address);
    if (last.answers()) {
      LOG.infof("No longer announcing %s: no Service needs it.", address);
    }
  }

  void nodeAddressConflict(IpAddress address) {
    if (nodeAddressConflict.add(address)) {
      LOG.warnf(
          "Not announcing %s, which is one of this node's own addresses. Take it off the node, or"
              + " give its Service another.",
          address);
    }
  }

  void updateGauges(AnnouncerReport report) {
    counts.forEach(
        (role, count) -> count.set(Collections.frequency(report.roles().values(), role)));
  }

  private void logOtherHost(IpAddress address, MacAddress other) {
    if (!other.equals(loggedHosts.put(address, other))) {
      LOG.warnf("The host with MAC address %s answers for %s.", other, address);
    }
  }

  private static String whyLost(AnnouncerRole eligibility) {
    return switch (eligibility) {
      case NOT_SELECTED -> "this node is excluded, or not selected by the pool";
      case NO_LOCAL_ENDPOINT -> "its Service has no endpoint on this node";
      case NO_INTERFACE -> "no interface on its segment is up";
      default -> "another node has it";
    };
  }
}
