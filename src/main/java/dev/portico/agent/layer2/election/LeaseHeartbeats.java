package dev.portico.agent.layer2.election;

import dev.portico.api.agent.AnnouncerReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Records when this agent last saw each Lease change. Another Lease counts as expired only while
 * this agent's own renewals arrive through the watch, which proves that the watch works.
 */
public final class LeaseHeartbeats {

  public static final long RENEW_MILLIS = 1500;

  /**
   * The view is current for this long after an own renewal. It is shorter than a Lease, so that an
   * outage too short to notice cannot expire one.
   */
  private static final long CURRENT_MILLIS = 3 * RENEW_MILLIS;

  /** Time for an agent's pod to be replaced. Its node carries connections on meanwhile. */
  private static final long RESTART_MILLIS = 120_000;

  private record Entry(AnnouncerReport report, long seenAt, boolean changed) {}

  private final String self;
  private final Map<String, Entry> entries = new HashMap<>();
  private long currentSince;

  public LeaseHeartbeats(String self) {
    this.self = self;
  }

  public synchronized void observe(AnnouncerReport report, long now) {
    if (report.node().equals(self) && !isCurrent(now)) {
      currentSince = now;
    }
    entries.put(report.node(), new Entry(report, now, entries.containsKey(report.node())));
  }

  public synchronized void forget(String node) {
    entries.remove(node);
  }

  public synchronized PeerView viewAt(long now) {
    List<AnnouncerReport> all =
        entries.values().stream()
            .map(Entry::report)
            .filter(report -> !report.node().equals(self))
            .toList();
    Entry own = entries.get(self);
    if (own == null || !isCurrent(now)) {
      return new PeerView(Optional.empty(), List.of(), List.of(), List.of(), all);
    }
    List<AnnouncerReport> unexpired = new ArrayList<>();
    List<AnnouncerReport> renewing = new ArrayList<>();
    List<AnnouncerReport> recent = new ArrayList<>();
    for (Entry entry : entries.values()) {
      // After an outage, everyone gets a whole period to renew.
      long silence = now - Math.max(entry.seenAt(), currentSince);
      if (silence > RESTART_MILLIS || entry.report().node().equals(self)) {
        continue;
      }
      recent.add(entry.report());
      if (silence <= AnnouncerReport.LEASE_MILLIS) {
        unexpired.add(entry.report());
        if (entry.changed() && entry.seenAt() >= currentSince) {
          renewing.add(entry.report());
        }
      }
    }
    return new PeerView(Optional.of(own.report()), unexpired, renewing, recent, all);
  }

  private boolean isCurrent(long now) {
    Entry own = entries.get(self);
    return own != null && now - own.seenAt() <= CURRENT_MILLIS;
  }
}
