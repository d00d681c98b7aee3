package dev.portico.api.agent;

import java.util.Locale;

/** A node's role for one address. The names are stored in Leases and metric labels. */
public enum AnnouncerRole {
  HOLDING,
  /** Still answers for the address, and asks the next candidate to take over. */
  RELEASING,
  STANDBY,
  /** A candidate only if every other candidate is cordoned too. */
  CORDONED,
  /** A candidate, but another host already answers for the address. */
  ANSWERED,
  /** The agent is starting or stopping, or its rules or its view of the Leases are not current. */
  PAUSED,
  /** The agent cannot set up the address, its guard or its socket. */
  FAULT,
  NO_LOCAL_ENDPOINT,
  NO_INTERFACE,
  /** Excluded by the pool's node selector or by a label. Leases omit these addresses. */
  NOT_SELECTED;

  public boolean answers() {
    return this == HOLDING || this == RELEASING;
  }

  public boolean isCandidate() {
    return this == STANDBY || this == CORDONED || this == ANSWERED;
  }

  /** As it appears in Leases and metrics. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
