package dev.portico.agent.layer2;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.agent.layer2.election.AddressElection;
import dev.portico.agent.layer2.election.AnnouncementState;
import dev.portico.agent.layer2.election.ArpPacer;
import dev.portico.agent.layer2.election.DesiredAnnouncement;
import dev.portico.agent.layer2.election.EthernetLink;
import dev.portico.agent.layer2.election.NeighborAdvertisement;
import dev.portico.agent.layer2.election.NodeInterfaces;
import dev.portico.agent.layer2.election.NodeInterfaces.Placement;
import dev.portico.agent.layer2.election.PeerView;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Advances each address's {@link AddressElection}, and applies the results to the node. */
final class Speaker implements AutoCloseable {
  /** After failing to set up an address, this node leaves it to the other nodes for this long. */
  private static final long BACKOFF_MILLIS = 10_000;

  private final String node;
  private final HeldAddresses heldAddresses;
  private final ConnectionDraining draining;
  private final NeighborSockets sockets;
  private final AnnouncementLog log;
  private final ArpPacer pacer;
  private final Map<IpAddress, AnnouncementState> states = new HashMap<>();
  private final Map<IpAddress, Long> backoffUntil = new HashMap<>();
  private Map<IpAddress, EthernetLink> links = Map.of();

  Speaker(
      String node,
      HeldAddresses heldAddresses,
      ConnectionDraining draining,
      NeighborSockets sockets,
      AnnouncementLog log,
      long now)
      throws InterruptedException {
    this.node = node;
    this.heldAddresses = heldAddresses;
    this.draining = draining;
    this.sockets = sockets;
    this.log = log;
    pacer = new ArpPacer(now);
    heldAddresses
        .interfaces(List.of(), now)
        .held()
        .forEach(each -> states.put(each, AnnouncementState.inherited()));
  }

  /** Returns the report to publish. A paused node takes no address, and releases those it can. */
  AnnouncerReport step(
      Map<IpAddress, DesiredAnnouncement> wanted,
      AddressSet pooled,
      PeerView peers,
      boolean paused,
      long now)
      throws InterruptedException {
    NodeInterfaces interfaces = heldAddresses.interfaces(links.values(), now);
    links = links(wanted, interfaces);
    sockets.listenFor(links, interfaces.macs(), now);
    backoffUntil.values().removeIf(until -> now - until >= 0);
    for (IpAddress address : List.copyOf(states.keySet())) {
      if (!wanted.containsKey(address)) {
        log.unwanted(address, requireNonNull(states.remove(address)));
      }
    }

    for (IpAddress address : wanted.keySet()) {
      // The guard rules would cut the node off from its own address, so drop it without a handover.
      if (interfaces.nodeAddresses().contains(address)) {
        states.remove(address);
        log.nodeAddressConflict(address);
      }
    }

    Map<IpAddress, Set<NeighborAdvertisement>> received = sockets.takeReceived();
    Set<IpAddress> due = pacer.due(states, received, peers, now);
    List<Map.Entry<AddressElection, AddressElection.Transition>> transitions = new ArrayList<>();
    List<Placement> placements = new ArrayList<>();
    Map<IpAddress, AnnouncementState> next = new HashMap<>();
    wanted.forEach(
        (address, want) -> {
          Optional<EthernetLink> link = Optional.ofNullable(links.get(address));
          AddressElection election =
              new AddressElection(
                  address,
                  eligibility(address, want, interfaces, peers, paused),
                  link.map(EthernetLink::mac),
                  peers,
                  List.copyOf(received.getOrDefault(address, Set.of())),
                  due.contains(address),
                  now);
          AddressElection.Transition transition =
              election.next(states.getOrDefault(address, AnnouncementState.idle()));
          transitions.add(Map.entry(election, transition));
          next.put(address, transition.state());
          link.filter(each -> transition.state().answers())
              .map(each -> new Placement(address, each.name(), peers.hasCandidate(address)))
              .ifPresent(placements::add);
        });

    draining.sync(next, links, interfaces, peers, now);
    Set<IpAddress> placed = heldAddresses.sync(placements, wanted, now);
    Map<IpAddress, AnnouncerRole> roles = new HashMap<>();
    for (Map.Entry<AddressElection, AddressElection.Transition> each : transitions) {
      roles.put(each.getKey().address(), apply(each.getKey(), each.getValue(), placed));
    }
    roles.values().removeIf(role -> role == AnnouncerRole.NOT_SELECTED);
    return new AnnouncerReport(
        node,
        links.values().stream().map(EthernetLink::mac).collect(Collectors.toSet()),
        roles,
        draining.draining(),
        interfaces.subnetsWithReservedAddressIn(pooled));
  }

  /** Whether nothing will happen until the cluster changes. */
  boolean isAtRest() {
    return states.isEmpty()
        && backoffUntil.isEmpty()
        && heldAddresses.isEmpty()
        && draining.isEmpty();
  }

  @Override
  public void close() {
    sockets.close();
  }

  private AnnouncerRole apply(
      AddressElection election, AddressElection.Transition transition, Set<IpAddress> placed) {
    IpAddress address = election.address();
    if (transition.state().answers() && !placed.contains(address)) {
      backoffUntil.put(address, election.now() + BACKOFF_MILLIS);
      states.remove(address);
      return AnnouncerRole.FAULT;
    }
    sockets.send(address, transition);
    AnnouncementState before =
        requireNonNullElse(states.put(address, transition.state()), AnnouncementState.idle());
    log.stateChanged(election, before, transition.state());
    AnnouncerRole role = election.role(transition.state());
    return role == AnnouncerRole.FAULT && sockets.isOpening(address) ? AnnouncerRole.PAUSED : role;
  }

  /** A node that is not selected needs no socket, once it has handed its addresses over. */
  private Map<IpAddress, EthernetLink> links(
      Map<IpAddress, DesiredAnnouncement> wanted, NodeInterfaces interfaces) {
    Map<IpAddress, EthernetLink> found = new HashMap<>();
    wanted.forEach(
        (address, want) ->
            interfaces
                .linkTo(address, want.interfaces())
                .filter(
                    link ->
                        want.eligibility() != AnnouncerRole.NOT_SELECTED
                            || states.getOrDefault(address, AnnouncementState.idle()).answers())
                .ifPresent(link -> found.put(address, link)));
    return found;
  }

  private AnnouncerRole eligibility(
      IpAddress address,
      DesiredAnnouncement want,
      NodeInterfaces interfaces,
      PeerView peers,
      boolean paused) {
    if (!links.containsKey(address)) {
      return want.eligibility() == AnnouncerRole.NOT_SELECTED
          ? want.eligibility()
          : AnnouncerRole.NO_INTERFACE;
    }
    if (!want.eligibility().isCandidate()) {
      return want.eligibility();
    }
    if (want.isBetterServedElsewhere(address, node, peers)) {
      return AnnouncerRole.NO_LOCAL_ENDPOINT;
    }
    if (paused) {
      return AnnouncerRole.PAUSED;
    }
    return sockets.isOpen(address)
            && !backoffUntil.containsKey(address)
            && !interfaces.nodeAddresses().contains(address)
        ? want.eligibility()
        : AnnouncerRole.FAULT;
  }
}
