package dev.portico.dataplane.node.announce;

import dev.portico.address.plan.IpAddress;
import dev.portico.dataplane.node.announce.plan.Contest;
import dev.portico.dataplane.node.announce.plan.Mac;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.dataplane.node.announce.plan.Sighting;
import dev.portico.dataplane.node.announce.plan.Standing;
import dev.portico.dataplane.node.announce.plan.Tenure;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.InetAddress;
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
final class Journal {
  private static final Logger LOG = Logger.getLogger(Journal.class);

  private final Counter taken;
  private final Counter conflicts;
  private final Map<Standing, AtomicInteger> counts = new EnumMap<>(Standing.class);

  /** The other host that was last named for each address. */
  private final Map<InetAddress, Mac> named = new HashMap<>();

  private final Set<InetAddress> nodesOwn = new HashSet<>();

  Journal(MeterRegistry metrics) {
    taken = metrics.counter("portico.announce.takeovers");
    conflicts = metrics.counter("portico.announce.conflicts");
    for (Standing standing : EnumSet.complementOf(EnumSet.of(Standing.NOT_SELECTED))) {
      AtomicInteger count = new AtomicInteger();
      counts.put(standing, count);
      Gauge.builder("portico.announce.addresses", count::get)
          .tag("standing", standing.label())
          .register(metrics);
    }
  }

  void moved(Contest contest, Tenure before, Tenure after) {
    InetAddress address = contest.address();
    if (after.answers() && !before.answers()) {
      taken.increment();
      named.remove(address);
      nodesOwn.remove(address);
      LOG.infof("Announcing %s.", IpAddress.of(address));
    } else if (before.answers() && !after.answers()) {
      LOG.infof("No longer announcing %s: %s.", IpAddress.of(address), whyLost(contest.fitness()));
    } else if (after instanceof Tenure.Refused refused) {
      name(address, refused.by());
    }
    if (before instanceof Tenure.Holding) {
      contest.heard().stream()
          .filter(Sighting::unasked)
          .forEach(
              rival -> {
                conflicts.increment();
                name(address, rival.from());
              });
    }
  }

  void unwanted(InetAddress address, Tenure last) {
    nodesOwn.remove(address);
    named.remove(address);
    if (last.answers()) {
      LOG.infof("No longer announcing %s: no Service needs it.", IpAddress.of(address));
    }
  }

  void nodesOwn(InetAddress address) {
    if (nodesOwn.add(address)) {
      LOG.warnf(
          "Not announcing %s, which is one of this node's own addresses. Take it off the node, or"
              + " give its Service another.",
          IpAddress.of(address));
    }
  }

  void count(Report report) {
    counts.forEach(
        (standing, count) ->
            count.set(Collections.frequency(report.standings().values(), standing)));
  }

  private void name(InetAddress address, Mac other) {
    if (!other.equals(named.put(address, other))) {
      LOG.warnf("The host with MAC address %s answers for %s.", other, IpAddress.of(address));
    }
  }

  private static String whyLost(Standing fitness) {
    return switch (fitness) {
      case NOT_SELECTED -> "this node is excluded, or not selected by the pool";
      case NO_LOCAL_ENDPOINT -> "its Service has no endpoint on this node";
      case NO_INTERFACE -> "no interface on its segment is up";
      default -> "another node has it";
    };
  }
}
