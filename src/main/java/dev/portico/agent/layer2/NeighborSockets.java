package dev.portico.agent.layer2;

import static java.util.Objects.requireNonNull;

import dev.portico.agent.layer2.election.AddressElection;
import dev.portico.agent.layer2.election.EthernetLink;
import dev.portico.agent.layer2.election.NeighborAdvertisement;
import dev.portico.agent.layer2.election.NeighborProtocol;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps the needed raw sockets open, and buffers the advertisements that they receive. */
final class NeighborSockets implements AutoCloseable {
  private static final long REOPEN_MILLIS = 1000;
  private static final int MAX_UNREAD = 16;

  private record Channel(EthernetLink link, NeighborProtocol protocol) {}

  private final FailureLog failures;
  private final Runnable onAnnouncement;
  private final Map<Channel, RawSocket> sockets = new HashMap<>();
  private final Map<Channel, Long> openedAt = new HashMap<>();
  private final Map<IpAddress, Set<NeighborAdvertisement>> unread = new HashMap<>();
  private volatile Map<IpAddress, EthernetLink> links = Map.of();
  private volatile Set<MacAddress> own = Set.of();

  NeighborSockets(FailureLog failures, Runnable onAnnouncement) {
    this.failures = failures;
    this.onAnnouncement = onAnnouncement;
  }

  /** Listens for these addresses only, and ignores frames from the node's own MACs. */
  void listenFor(Map<IpAddress, EthernetLink> wanted, Set<MacAddress> ownMacs, long now) {
    links = wanted;
    own = ownMacs;
    Set<Channel> needed = wanted.keySet().stream().map(this::channel).collect(Collectors.toSet());
    openedAt.keySet().retainAll(needed);
    Map.copyOf(sockets)
        .forEach(
            (channel, socket) -> {
              Optional<String> failure = socket.failure();
              failure.ifPresent(why -> reportFailure(channel, why, now));
              if (!needed.contains(channel) || failure.isPresent()) {
                sockets.remove(channel);
                socket.close();
              }
            });
    for (Channel channel : needed) {
      if (!sockets.containsKey(channel)
          && now - openedAt.getOrDefault(channel, now - REOPEN_MILLIS) >= REOPEN_MILLIS) {
        open(channel, now);
      }
    }
  }

  boolean isOpen(IpAddress address) {
    return socket(address).filter(RawSocket::isOpen).isPresent();
  }

  /** Whether its socket was started a moment ago, which is no fault yet. */
  boolean isOpening(IpAddress address) {
    return socket(address).filter(each -> !each.isOpen() && each.failure().isEmpty()).isPresent();
  }

  void send(IpAddress address, AddressElection.Transition transition) {
    if (transition.send() != AddressElection.Send.NOTHING && isOpen(address)) {
      NeighborProtocol protocol = NeighborProtocol.of(address);
      MacAddress mac = channel(address).link().mac();
      byte[] message =
          transition.send() == AddressElection.Send.PROBE
              ? protocol.probe(address, mac)
              : protocol.announcement(address, mac);
      transition.to().forEach(host -> socket(address).orElseThrow().send(message, address, host));
    }
  }

  synchronized Map<IpAddress, Set<NeighborAdvertisement>> takeReceived() {
    Map<IpAddress, Set<NeighborAdvertisement>> received = Map.copyOf(unread);
    unread.clear();
    return received;
  }

  @Override
  public void close() {
    sockets.values().forEach(RawSocket::close);
  }

  private void open(Channel channel, long now) {
    openedAt.put(channel, now);
    try {
      sockets.put(
          channel,
          new RawSocket(channel.link(), channel.protocol(), each -> receive(channel.link(), each)));
    } catch (IOException e) {
      reportFailure(channel, e.getMessage(), now);
    }
  }

  private void reportFailure(Channel channel, @Nullable String why, long now) {
    failures.report("speak " + channel.protocol() + " on " + channel.link().name(), why, now);
  }

  private synchronized void receive(EthernetLink link, NeighborAdvertisement advertisement) {
    if (link.equals(links.get(advertisement.address())) && !own.contains(advertisement.from())) {
      Set<NeighborAdvertisement> those =
          unread.computeIfAbsent(advertisement.address(), unused -> new HashSet<>());
      if (those.size() < MAX_UNREAD && those.add(advertisement) && advertisement.unsolicited()) {
        onAnnouncement.run();
      }
    }
  }

  private Optional<RawSocket> socket(IpAddress address) {
    return links.containsKey(address)
        ? Optional.ofNullable(sockets.get(channel(address)))
        : Optional.empty();
  }

  private Channel channel(IpAddress address) {
    return new Channel(requireNonNull(links.get(address)), NeighborProtocol.of(address));
  }
}
