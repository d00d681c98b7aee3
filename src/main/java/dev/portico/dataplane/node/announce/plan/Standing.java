package dev.portico.dataplane.node.announce.plan;

import java.util.Locale;

/** Where a node stands with one address. */
public enum Standing {
  HOLDING,
  /** Still answers, and asks the next in rank to take over. */
  RELEASING,
  STANDBY,
  /** Would take it, but another host answers for it. */
  ANSWERED,
  /** The agent is starting or stopping, or its rules or its view of the Leases are not current. */
  PAUSED,
  /** The agent cannot set up the address, its guard or its socket. */
  FAULT,
  NO_LOCAL_ENDPOINT,
  NO_INTERFACE,
  /** By the pool's selector or an exclusion label. Leases leave these addresses out. */
  NOT_SELECTED;

  public boolean answers() {
    return this == HOLDING || this == RELEASING;
  }

  boolean isCandidate() {
    return this == STANDBY || this == ANSWERED;
  }

  /** As it appears in Leases and metrics. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
