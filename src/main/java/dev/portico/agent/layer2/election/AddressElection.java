package dev.portico.agent.layer2.election;

import dev.portico.agent.layer2.election.AnnouncementState.Holding;
import dev.portico.agent.layer2.election.AnnouncementState.Idle;
import dev.portico.agent.layer2.election.AnnouncementState.ProbeReason;
import dev.portico.agent.layer2.election.AnnouncementState.Probing;
import dev.portico.agent.layer2.election.AnnouncementState.Refused;
import dev.portico.agent.layer2.election.AnnouncementState.Releasing;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The election's state machine: computes this agent's next state for one address.
 *
 * @param eligibility STANDBY or CORDONED, or what keeps this node from taking the address
 * @param mac of the interface on the address's segment, if there is one
 * @param received the advertisements from other hosts on that segment since the last step
 * @param due whether {@link ArpPacer} lets it send a probe or an announcement that can wait
 */
public record AddressElection(
    IpAddress address,
    AnnouncerRole eligibility,
    Optional<MacAddress> mac,
    PeerView peers,
    List<NeighborAdvertisement> received,
    boolean due,
    long now) {
  private static final int PROBES = 3;
  private static final long PROBE_GAP = 200;

  private static final long BURST = 2500;
  private static final long BURST_GAP = 400;

  public enum Send {
    NOTHING,
    PROBE,
    ANNOUNCEMENT
  }

  /**
   * The next state, and the message to send.
   *
   * @param to may hold {@link MacAddress#BROADCAST}
   */
  public record Transition(AnnouncementState state, Send send, Set<MacAddress> to) {}

  public Transition next(AnnouncementState state) {
    if (eligibility == AnnouncerRole.NO_INTERFACE) {
      return withoutMessage(new Idle(state.answers() || wasLostWithLink(state)));
    }
    if (state.answers() && mustRelease()) {
      return release(state);
    }
    if (state instanceof Holding holding) {
      return hold(holding);
    }
    if (state instanceof Releasing) {
      return wasTakenOver() ? withoutMessage(AnnouncementState.idle()) : take();
    }
    if (state instanceof Probing probing && probing.reason() == ProbeReason.ADOPT) {
      return adopt(probing);
    }
    return acquire(state);
  }

  /** The role to publish in the Lease. */
  public AnnouncerRole role(AnnouncementState state) {
    if (state.answers()) {
      return state instanceof Releasing ? AnnouncerRole.RELEASING : AnnouncerRole.HOLDING;
    }
    if (!eligibility.isCandidate()) {
      return eligibility;
    }
    if (!peers.isCurrent()) {
      // A node that renews its Lease but cannot see the others would block the candidates after it.
      return AnnouncerRole.PAUSED;
    }
    return state instanceof Refused
            || (state instanceof Probing probing && probing.reason() == ProbeReason.RETRY)
        ? AnnouncerRole.ANSWERED
        : eligibility;
  }

  private boolean mustRelease() {
    return eligibility == AnnouncerRole.CORDONED
        ? peers.anyRenews(address, AnnouncerRole.STANDBY)
        : eligibility != AnnouncerRole.STANDBY && eligibility != AnnouncerRole.FAULT;
  }

  /** Make before break: keeps the address until its next owner has it, or there is no candidate. */
  private Transition release(AnnouncementState state) {
    if (state instanceof Releasing && wasTakenOver()) {
      return withoutMessage(AnnouncementState.idle());
    }
    if (peers.hasCandidate(address) || peers.anyRenews(address, AnnouncerRole.HOLDING)) {
      return withoutMessage(new Releasing());
    }
    // A stopping agent leaves working rules behind, so only a paused node keeps the address.
    if (eligibility != AnnouncerRole.PAUSED) {
      return withoutMessage(AnnouncementState.idle());
    }
    if (state instanceof Releasing && !peers.isCurrent()) {
      // The successor may be taking over right now, and will announce that on the segment.
      return withoutMessage(state);
    }
    if (state instanceof Probing probing) {
      return adopt(probing);
    }
    return state instanceof Holding holding ? hold(holding) : take();
  }

  private boolean wasTakenOver() {
    return otherOwners().findAny().isPresent() || peers.anyRenews(address, AnnouncerRole.HOLDING);
  }

  /**
   * Yields only to an owner that is heard on the segment. An owner known only from its Lease is
   * across a network partition, and nobody can tell which side the clients are on.
   */
  private Transition hold(Holding holding) {
    Optional<MacAddress> otherOwner = otherOwners().min(Comparator.naturalOrder());
    if (otherOwner.isPresent()) {
      // Without the API server no other node can take over, so probe whether that owner is real.
      return otherOwner.get().compareTo(mac.orElseThrow()) < 0
          ? withoutMessage(new Idle(!peers.isCurrent()))
          : announce(now, Set.of(otherOwner.get()));
    }
    if (!holding.mac().equals(mac.orElseThrow())) {
      return take();
    }
    if (now - holding.assertedAt() < BURST && now - holding.announcedAt() >= BURST_GAP) {
      return announce(holding.assertedAt(), Set.of());
    }
    if (due) {
      return announce(holding.assertedAt(), peers.claimants(address));
    }
    boolean needsRefresh =
        holding.needsRefresh() || !received.isEmpty() || peers.mayHaveOtherOwner(address);
    return withoutMessage(
        new Holding(holding.mac(), holding.assertedAt(), holding.announcedAt(), needsRefresh));
  }

  private Transition adopt(Probing probing) {
    if (eligibility == AnnouncerRole.FAULT && otherOwners().findAny().isEmpty()) {
      return withoutMessage(AnnouncementState.inherited());
    }
    boolean mayHaveMoved =
        !peers.claimants(address).isEmpty()
            || probing.suspect().isPresent()
            || !probing.silent().isEmpty()
            || received.stream().map(NeighborAdvertisement::from).anyMatch(peers::mayBeAgent);
    return mayHaveMoved
        ? probeOrYield(probing, peers::mayBeAgent, agent -> AnnouncementState.idle())
        : adoptUnclaimed(probing);
  }

  /**
   * Adopts an address that no other node claims. The kernel has answered for it all along, so no
   * burst of announcements is needed and the probe can wait.
   */
  private Transition adoptUnclaimed(Probing probing) {
    MacAddress own = mac.orElseThrow();
    if (peers.own().filter(lease -> !lease.macs().contains(own)).isPresent()) {
      // The interface's MAC has changed, and neighbours still have the old one.
      return take();
    }
    if (probing.sent() == 0) {
      return due || !received.isEmpty() ? probe(probing) : withoutMessage(probing);
    }
    // Schedule one paced announcement, since another owner may have come and gone unseen.
    return withoutMessage(
        now - probing.sentAt() < PROBE_GAP ? probing : new Holding(own, now - BURST, now, true));
  }

  private Transition acquire(AnnouncementState state) {
    boolean lostWithLink = wasLostWithLink(state);
    if (!eligibility.isCandidate()) {
      return withoutMessage(new Idle(lostWithLink && eligibility == AnnouncerRole.FAULT));
    }
    if (!lostWithLink && !peers.isOurTurn(address)) {
      return withoutMessage(AnnouncementState.idle());
    }
    if (!lostWithLink && peers.anyRenews(address, AnnouncerRole.RELEASING)) {
      return take();
    }
    if (state instanceof Probing probing) {
      return probeOrYield(probing, host -> true, host -> new Refused(host, now));
    }
    if (state instanceof Refused refused) {
      return due
          ? probe(Probing.begin(ProbeReason.RETRY).confirming(refused.by()))
          : withoutMessage(refused);
    }
    return probe(Probing.begin(lostWithLink ? ProbeReason.RESUME : ProbeReason.ACQUIRE));
  }

  private boolean wasLostWithLink(AnnouncementState state) {
    return ((state instanceof Idle idle && idle.lostWithLink())
            || (state instanceof Probing probing && probing.reason() == ProbeReason.RESUME))
        && !peers.anyRenews(address, AnnouncerRole.HOLDING);
  }

  /**
   * A switch that suppresses ARP and ND answers a broadcast from its cache, also for a host that is
   * dead (RFC 9161). So an answer counts only once that host has answered a unicast probe.
   */
  private Transition probeOrYield(
      Probing probing,
      Predicate<MacAddress> counts,
      Function<MacAddress, AnnouncementState> onAnswer) {
    List<NeighborAdvertisement> claims =
        received.stream().filter(each -> counts.test(each.from())).toList();
    Optional<MacAddress> confirmed =
        claims.stream()
            .filter(
                each -> each.unsolicited() || probing.suspect().equals(Optional.of(each.from())))
            .map(NeighborAdvertisement::from)
            .findFirst();
    if (confirmed.isPresent()) {
      return withoutMessage(onAnswer.apply(confirmed.get()));
    }
    return probe(
        claims.stream()
            .map(NeighborAdvertisement::from)
            .filter(host -> probing.suspect().isEmpty() && !probing.silent().contains(host))
            .findFirst()
            .map(probing::confirming)
            .orElse(probing));
  }

  private Transition probe(Probing probing) {
    if (probing.sent() > 0 && now - probing.sentAt() < PROBE_GAP) {
      return withoutMessage(probing);
    }
    if (probing.sent() == PROBES) {
      return probing.suspect().isPresent() ? probe(probing.withSuspectSilent()) : take();
    }
    // A switch that suppresses ARP may drop a broadcast probe, so the last owner also gets a
    // unicast.
    Set<MacAddress> to =
        probing.suspect().map(Set::of).orElseGet(() -> everyoneAnd(peers.claimants(address)));
    return new Transition(probing.sentOne(now), Send.PROBE, to);
  }

  private Stream<MacAddress> otherOwners() {
    return received.stream()
        .filter(NeighborAdvertisement::unsolicited)
        .map(NeighborAdvertisement::from)
        .filter(peers::mayBeAgent);
  }

  private Transition take() {
    return announce(now, Set.of());
  }

  /** Other owners also get a unicast, since a switch that suppresses ARP drops broadcasts. */
  private Transition announce(long assertedAt, Set<MacAddress> otherOwners) {
    Holding holding =
        new Holding(mac.orElseThrow(), assertedAt, now, peers.mayHaveOtherOwner(address));
    return new Transition(holding, Send.ANNOUNCEMENT, everyoneAnd(otherOwners));
  }

  private static Set<MacAddress> everyoneAnd(Set<MacAddress> hosts) {
    return Stream.concat(Stream.of(MacAddress.BROADCAST), hosts.stream())
        .collect(Collectors.toSet());
  }

  private static Transition withoutMessage(AnnouncementState state) {
    return new Transition(state, Send.NOTHING, Set.of());
  }
}
