package dev.portico.dataplane.node.announce.plan;

import dev.portico.dataplane.node.announce.plan.Tenure.Holding;
import dev.portico.dataplane.node.announce.plan.Tenure.Idle;
import dev.portico.dataplane.node.announce.plan.Tenure.Motive;
import dev.portico.dataplane.node.announce.plan.Tenure.Probing;
import dev.portico.dataplane.node.announce.plan.Tenure.Refused;
import dev.portico.dataplane.node.announce.plan.Tenure.Releasing;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The election: one agent's next move for one address.
 *
 * @param fitness STANDBY, or what keeps this node from taking the address
 * @param mac of the interface on the address's segment, if there is one
 * @param heard from other hosts on that segment since the last move
 */
public record Contest(
    InetAddress address,
    Standing fitness,
    Optional<Mac> mac,
    Peers peers,
    List<Sighting> heard,
    long now) {
  private static final int PROBES = 3;
  private static final long PROBE_GAP = 200;
  private static final long RETRY_GAP = 2000;
  private static final long BURST = 2500;
  private static final long BURST_GAP = 400;

  /** Also how long two owners take to hear each other, once their segment is whole again. */
  private static final long ANNOUNCEMENT_GAP = 5000;

  public enum Send {
    NOTHING,
    PROBE,
    ANNOUNCEMENT
  }

  public record Move(Tenure tenure, Send send) {}

  public Move after(Tenure tenure) {
    if (fitness == Standing.NO_INTERFACE) {
      return quietly(new Idle(tenure.answers() || hasLapsed(tenure)));
    }
    if (tenure.answers() && mustLeave()) {
      return leave(tenure);
    }
    if (tenure instanceof Holding holding) {
      return hold(holding);
    }
    if (tenure instanceof Releasing) {
      return wasTakenOver() ? quietly(Tenure.idle()) : take();
    }
    if (tenure instanceof Probing probing && probing.motive() == Motive.ADOPT) {
      return adopt(probing);
    }
    return challenge(tenure);
  }

  /** What to tell the others. */
  public Standing standing(Tenure tenure) {
    if (tenure.answers()) {
      return tenure instanceof Releasing ? Standing.RELEASING : Standing.HOLDING;
    }
    if (fitness != Standing.STANDBY) {
      return fitness;
    }
    if (!peers.inContact()) {
      // A node that renews but cannot see would hold up those behind it.
      return Standing.PAUSED;
    }
    return tenure instanceof Refused
            || (tenure instanceof Probing probing && probing.motive() == Motive.RETRY)
        ? Standing.ANSWERED
        : Standing.STANDBY;
  }

  private boolean mustLeave() {
    return fitness != Standing.STANDBY && fitness != Standing.FAULT;
  }

  /** Make before break: the address goes only when its next owner has it, or there is none. */
  private Move leave(Tenure tenure) {
    if (tenure instanceof Releasing && wasTakenOver()) {
      return quietly(Tenure.idle());
    }
    if (peers.haveCandidate(address) || peers.anyRenews(address, Standing.HOLDING)) {
      return quietly(new Releasing());
    }
    // An agent that merely stops leaves rules that still serve.
    if (fitness != Standing.PAUSED) {
      return quietly(Tenure.idle());
    }
    if (tenure instanceof Releasing && !peers.inContact()) {
      // The successor may be taking over this moment, and will say so on the wire.
      return quietly(tenure);
    }
    return tenure instanceof Holding holding ? hold(holding) : take();
  }

  private boolean wasTakenOver() {
    return rivals().findAny().isPresent() || peers.anyRenews(address, Standing.HOLDING);
  }

  /**
   * Only a rival on the wire counts. One that is known from its Lease alone is on the other side of
   * a broken segment, and nobody can tell which side the clients are on.
   */
  private Move hold(Holding holding) {
    Optional<Mac> rival = rivals().min(Comparator.naturalOrder());
    if (rival.isPresent()) {
      // Without the API server nobody else can take over, so it probes whether the rival is real.
      return rival.get().compareTo(mac.orElseThrow()) < 0
          ? quietly(new Idle(!peers.inContact()))
          : take();
    }
    long gap = now - holding.assertedAt() < BURST ? BURST_GAP : ANNOUNCEMENT_GAP;
    return now - holding.announcedAt() < gap
        ? quietly(holding)
        : new Move(new Holding(holding.assertedAt(), now), Send.ANNOUNCEMENT);
  }

  private Move adopt(Probing probing) {
    if (heard.stream().map(Sighting::from).anyMatch(peers::mayBeAgent)) {
      return quietly(Tenure.idle());
    }
    return fitness == Standing.FAULT ? quietly(Tenure.leftover()) : probe(probing);
  }

  private Move challenge(Tenure tenure) {
    boolean lapsed = hasLapsed(tenure);
    if (fitness != Standing.STANDBY) {
      return quietly(new Idle(lapsed && fitness == Standing.FAULT));
    }
    if (!lapsed && !peers.leaveItToUs(address)) {
      return quietly(Tenure.idle());
    }
    if (!lapsed && peers.anyRenews(address, Standing.RELEASING)) {
      return take();
    }
    if (tenure instanceof Probing probing) {
      return heard.isEmpty() ? probe(probing) : quietly(new Refused(heard.get(0).from(), now));
    }
    if (tenure instanceof Refused refused) {
      return now - refused.at() < RETRY_GAP
          ? quietly(refused)
          : probe(new Probing(Motive.RETRY, 0, now));
    }
    return probe(new Probing(lapsed ? Motive.RESUME : Motive.CHALLENGE, 0, now));
  }

  private boolean hasLapsed(Tenure tenure) {
    return ((tenure instanceof Idle idle && idle.lapsed())
            || (tenure instanceof Probing probing && probing.motive() == Motive.RESUME))
        && !peers.anyRenews(address, Standing.HOLDING);
  }

  private Move probe(Probing probing) {
    if (probing.sent() > 0 && now - probing.sentAt() < PROBE_GAP) {
      return quietly(probing);
    }
    return probing.sent() == PROBES
        ? take()
        : new Move(new Probing(probing.motive(), probing.sent() + 1, now), Send.PROBE);
  }

  private Stream<Mac> rivals() {
    return heard.stream().filter(Sighting::unasked).map(Sighting::from).filter(peers::mayBeAgent);
  }

  private Move take() {
    return new Move(new Holding(now, now), Send.ANNOUNCEMENT);
  }

  private static Move quietly(Tenure tenure) {
    return new Move(tenure, Send.NOTHING);
  }
}
