package dev.portico.dataplane.node.announce.plan;

/** What an agent is doing about one address. */
public sealed interface Tenure {
  static Tenure idle() {
    return new Idle(false);
  }

  /** The start for an address that an earlier agent left on the interface. */
  static Tenure leftover() {
    return new Probing(Motive.ADOPT, 0, 0);
  }

  enum Motive {
    CHALLENGE,
    /** The last probe was answered. */
    RETRY,
    /** The address was ours until the link went down, so taking it back needs no API server. */
    RESUME,
    ADOPT
  }

  /** An address has lapsed if it was lost with the link, and nobody is known to have taken it. */
  record Idle(boolean lapsed) implements Tenure {}

  record Probing(Motive motive, int sent, long sentAt) implements Tenure {}

  record Refused(Mac by, long at) implements Tenure {}

  /** Announcements are frequent for a while after {@code assertedAt}. */
  record Holding(long assertedAt, long announcedAt) implements Tenure {}

  record Releasing() implements Tenure {}

  /** Whether the address belongs on the interface. */
  default boolean answers() {
    return this instanceof Holding
        || this instanceof Releasing
        || (this instanceof Probing probing && probing.motive() == Motive.ADOPT);
  }
}
