package dev.portico.agent.layer2.election;

import dev.portico.net.MacAddress;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** What an agent is doing about one address. */
public sealed interface AnnouncementState {
  static AnnouncementState idle() {
    return new Idle(false);
  }

  /** The initial state of an address that the previous agent left on the interface. */
  static AnnouncementState inherited() {
    return Probing.begin(ProbeReason.ADOPT);
  }

  enum ProbeReason {
    ACQUIRE,
    /** The last probe was answered. */
    RETRY,
    /** The address was ours until the link went down, so taking it back needs no API server. */
    RESUME,
    ADOPT
  }

  /**
   * Not announcing. The flag is set if the address was lost because the link went down, and no
   * other node is known to have taken it.
   */
  record Idle(boolean lostWithLink) implements AnnouncementState {}

  /**
   * One round of probes.
   *
   * @param suspect the host that is asked by unicast whether it really answers; empty while the
   *     whole segment is asked
   * @param silent hosts that did not answer the unicast, so replies in their name come from a
   *     switch's cache
   */
  record Probing(
      ProbeReason reason,
      Optional<MacAddress> suspect,
      Set<MacAddress> silent,
      int sent,
      long sentAt)
      implements AnnouncementState {
    static Probing begin(ProbeReason reason) {
      return new Probing(reason, Optional.empty(), Set.of(), 0, 0);
    }

    Probing confirming(MacAddress host) {
      return new Probing(reason, Optional.of(host), silent, 0, 0);
    }

    Probing withSuspectSilent() {
      Set<MacAddress> all = new HashSet<>(silent);
      suspect.ifPresent(all::add);
      return new Probing(reason, Optional.empty(), Set.copyOf(all), 0, 0);
    }

    Probing sentOne(long now) {
      return new Probing(reason, suspect, silent, sent + 1, now);
    }
  }

  record Refused(MacAddress by, long at) implements AnnouncementState {}

  /**
   * Owns the address. Announcements repeat for a short while after {@code assertedAt}.
   *
   * @param mac the MAC address that was announced
   * @param needsRefresh whether neighbours may have learnt another MAC since {@code announcedAt}
   */
  record Holding(MacAddress mac, long assertedAt, long announcedAt, boolean needsRefresh)
      implements AnnouncementState {}

  record Releasing() implements AnnouncementState {}

  /** Whether the address belongs on the interface. */
  default boolean answers() {
    return this instanceof Holding
        || this instanceof Releasing
        || (this instanceof Probing probing && probing.reason() == ProbeReason.ADOPT);
  }
}
