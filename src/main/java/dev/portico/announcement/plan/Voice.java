package dev.portico.announcement.plan;

import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.dataplane.node.announce.plan.Standing;
import java.time.Duration;

/** An agent's last report, and for how long its Lease has not changed. */
public record Voice(Report report, long quietMillis) {
  /** Long enough for an agent to be replaced without a word about it. */
  private static final Duration SILENT = Duration.ofSeconds(30);

  private static final Duration ABANDONED = Duration.ofMinutes(10);

  public boolean isSilent() {
    return quietMillis > SILENT.toMillis();
  }

  /**
   * Whether its Lease may go. A cut-off owner may come back, and its rivals know it only by that.
   */
  public boolean isAbandoned(boolean nodeExists) {
    return quietMillis > ABANDONED.toMillis()
        && !(nodeExists && report.standings().containsValue(Standing.HOLDING));
  }
}
