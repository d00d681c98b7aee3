package dev.portico.agent.layer2.election;

import dev.portico.agent.layer2.election.AnnouncementState.Holding;
import dev.portico.agent.layer2.election.AnnouncementState.ProbeReason;
import dev.portico.agent.layer2.election.AnnouncementState.Probing;
import dev.portico.agent.layer2.election.AnnouncementState.Refused;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Rate-limits the probes and announcements that are not urgent. Switches limit ARP and NDP, so a
 * node's idle traffic must not grow with its addresses. One address is checked on behalf of many,
 * and the others follow only if the result is unexpected.
 */
public final class ArpPacer {
  /** Cisco's ARP inspection shuts a port down above 15 packets a second by default. */
  private static final long TURN_GAP = 200;

  private static final long RETRY_GAP = 2000;

  /** Also how long two owners take to hear each other, once their segment is whole again. */
  private static final long ANNOUNCEMENT_GAP = 5000;

  private static final long ANSWER_GAP = 1000;

  /** Addresses that are announced from one interface and claimed by the same other nodes. */
  private record ConflictGroup(
      MacAddress from, NeighborProtocol protocol, Set<MacAddress> otherOwners) {}

  private long turnAt;

  public ArpPacer(long now) {
    turnAt = now;
  }

  public Set<IpAddress> due(
      Map<IpAddress, AnnouncementState> states,
      Map<IpAddress, Set<NeighborAdvertisement>> received,
      PeerView peers,
      long now) {
    Set<IpAddress> due = new HashSet<>();
    Map<IpAddress, Holding> contested = new HashMap<>();
    Map<IpAddress, Long> waitingSince = new HashMap<>();
    Set<IpAddress> adopting = new HashSet<>();
    Set<MacAddress> silent = silentHosts(states);
    states.forEach(
        (address, state) -> {
          if (state instanceof Holding holding && holding.needsRefresh()) {
            if (peers.mayHaveOtherOwner(address)) {
              contested.put(address, holding);
            } else if (now - holding.announcedAt() >= ANNOUNCEMENT_GAP) {
              waitingSince.put(address, holding.announcedAt() + ANNOUNCEMENT_GAP);
            }
          } else if (state instanceof Refused refused && now - refused.at() >= RETRY_GAP) {
            if (silent.contains(refused.by())) {
              due.add(address);
            } else {
              waitingSince.put(address, refused.at());
            }
          } else if (state instanceof Probing probing
              && probing.reason() == ProbeReason.ADOPT
              && probing.sent() == 0) {
            adopting.add(address);
          }
        });
    // The kernel already answers for addresses that are being adopted, so they come last.
    adopting.forEach(address -> waitingSince.put(address, now));
    if (hearsOtherOwner(states, received, peers)) {
      due.addAll(adopting);
      contested.entrySet().stream()
          .filter(each -> now - each.getValue().announcedAt() >= ANSWER_GAP)
          .forEach(each -> due.add(each.getKey()));
    } else {
      waitingSince.putAll(oneForEachGroup(contested, peers, now));
    }
    if (now - turnAt >= TURN_GAP && !waitingSince.isEmpty()) {
      turnAt = now;
      due.add(Collections.min(waitingSince.entrySet(), Map.Entry.comparingByValue()).getKey());
    }
    return due;
  }

  /** A host that no longer answers for one address has probably lost the others too. */
  private static Set<MacAddress> silentHosts(Map<IpAddress, AnnouncementState> states) {
    return states.values().stream()
        .flatMap(
            each -> each instanceof Probing probing ? probing.silent().stream() : Stream.empty())
        .collect(Collectors.toSet());
  }

  /** Two owners of one address mean that a partition has healed, for the other addresses too. */
  private static boolean hearsOtherOwner(
      Map<IpAddress, AnnouncementState> states,
      Map<IpAddress, Set<NeighborAdvertisement>> received,
      PeerView peers) {
    return received.values().stream()
        .flatMap(Set::stream)
        .filter(
            each ->
                each.unsolicited()
                    && isOurs(states.getOrDefault(each.address(), AnnouncementState.idle())))
        .anyMatch(each -> peers.isAgent(each.from()));
  }

  private static boolean isOurs(AnnouncementState state) {
    return state.answers() && !(state instanceof AnnouncementState.Releasing);
  }

  /**
   * One address of each group that is due, with the time of its last announcement. The addresses of
   * a group take turns.
   */
  private static Map<IpAddress, Long> oneForEachGroup(
      Map<IpAddress, Holding> contested, PeerView peers, long now) {
    Map<ConflictGroup, Map<IpAddress, Long>> groups = new HashMap<>();
    contested.forEach(
        (address, holding) ->
            groups
                .computeIfAbsent(
                    new ConflictGroup(
                        holding.mac(), NeighborProtocol.of(address), peers.claimants(address)),
                    unused -> new HashMap<>())
                .put(address, holding.announcedAt()));
    return groups.values().stream()
        .filter(times -> now - Collections.max(times.values()) >= ANNOUNCEMENT_GAP)
        .map(times -> Collections.min(times.entrySet(), Map.Entry.comparingByValue()))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
