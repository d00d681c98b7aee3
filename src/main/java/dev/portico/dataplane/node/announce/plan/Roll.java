package dev.portico.dataplane.node.announce.plan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * When one agent saw each Lease change. Its own renewals, coming back through the watch, prove that
 * another's silence is real: the watch would have brought that renewal too.
 */
public final class Roll {
  public static final long LEASE_MILLIS = 7000;
  public static final long RENEW_MILLIS = 1500;

  /** An outage that is too short to be noticed must be too short to let a Lease expire. */
  private static final long CONTACT_MILLIS = 3 * RENEW_MILLIS;

  private record Entry(Report report, long seenAt, boolean changed) {}

  private final String self;
  private final Map<String, Entry> entries = new HashMap<>();
  private long contactSince;

  public Roll(String self) {
    this.self = self;
  }

  public synchronized void saw(Report report, long now) {
    if (report.node().equals(self) && !inContact(now)) {
      contactSince = now;
    }
    entries.put(report.node(), new Entry(report, now, entries.containsKey(report.node())));
  }

  public synchronized void forget(String node) {
    entries.remove(node);
  }

  public synchronized Peers at(long now) {
    Set<Mac> macs =
        entries.values().stream()
            .flatMap(entry -> entry.report().macs().stream())
            .collect(Collectors.toSet());
    Entry own = entries.get(self);
    if (own == null || !inContact(now)) {
      return new Peers(Optional.empty(), List.of(), List.of(), macs);
    }
    List<Report> unexpired = new ArrayList<>();
    List<Report> renewing = new ArrayList<>();
    for (Entry entry : entries.values()) {
      // After an outage, everyone gets a whole period to renew.
      boolean expired = now - Math.max(entry.seenAt(), contactSince) > LEASE_MILLIS;
      if (!expired && !entry.report().node().equals(self)) {
        unexpired.add(entry.report());
        if (entry.changed() && entry.seenAt() >= contactSince) {
          renewing.add(entry.report());
        }
      }
    }
    return new Peers(Optional.of(own.report()), unexpired, renewing, macs);
  }

  private boolean inContact(long now) {
    Entry own = entries.get(self);
    return own != null && now - own.seenAt() <= CONTACT_MILLIS;
  }
}
