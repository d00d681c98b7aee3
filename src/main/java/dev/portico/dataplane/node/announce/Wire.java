package dev.portico.dataplane.node.announce;

import static java.util.Objects.requireNonNull;

import dev.portico.dataplane.node.announce.plan.Contest;
import dev.portico.dataplane.node.announce.plan.Dialect;
import dev.portico.dataplane.node.announce.plan.Link;
import dev.portico.dataplane.node.announce.plan.Mac;
import dev.portico.dataplane.node.announce.plan.Sighting;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The raw sockets that the addresses need, reopened when they fail, and what they have heard. */
final class Wire implements AutoCloseable {
  private static final long REOPEN_MILLIS = 1000;
  private static final int MAX_UNREAD = 16;

  private record Channel(Link link, Dialect dialect) {}

  private final Faults faults;
  private final Runnable onSighting;
  private final Map<Channel, RawSocket> sockets = new HashMap<>();
  private final Map<Channel, Long> openedAt = new HashMap<>();
  private final Map<InetAddress, Set<Sighting>> unread = new HashMap<>();
  private volatile Map<InetAddress, Link> links = Map.of();
  private volatile Set<Mac> own = Set.of();

  Wire(Faults faults, Runnable onSighting) {
    this.faults = faults;
    this.onSighting = onSighting;
  }

  /** Listens for these addresses alone, and to no frame from these MACs. */
  void tune(Map<InetAddress, Link> wanted, Set<Mac> ownMacs, long now) {
    links = wanted;
    own = ownMacs;
    Set<Channel> needed = wanted.keySet().stream().map(this::channel).collect(Collectors.toSet());
    openedAt.keySet().retainAll(needed);
    Map.copyOf(sockets)
        .forEach(
            (channel, socket) -> {
              Optional<String> failure = socket.failure();
              failure.ifPresent(why -> complain(channel, why, now));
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

  boolean reaches(InetAddress address) {
    return socket(address).filter(RawSocket::isOpen).isPresent();
  }

  /** Whether its socket was started a moment ago, which is no fault yet. */
  boolean isOpening(InetAddress address) {
    return socket(address).filter(each -> !each.isOpen() && each.failure().isEmpty()).isPresent();
  }

  void send(InetAddress address, Contest.Send what) {
    if (what != Contest.Send.NOTHING && reaches(address)) {
      Dialect dialect = Dialect.of(address);
      Mac mac = channel(address).link().mac();
      socket(address)
          .orElseThrow()
          .send(
              what == Contest.Send.PROBE
                  ? dialect.probe(address, mac)
                  : dialect.announcement(address, mac));
    }
  }

  synchronized Map<InetAddress, Set<Sighting>> takeHeard() {
    Map<InetAddress, Set<Sighting>> heard = Map.copyOf(unread);
    unread.clear();
    return heard;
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
          new RawSocket(channel.link(), channel.dialect(), each -> hear(channel.link(), each)));
    } catch (IOException e) {
      complain(channel, e.getMessage(), now);
    }
  }

  private void complain(Channel channel, @Nullable String why, long now) {
    faults.report("speak " + channel.dialect() + " on " + channel.link().name(), why, now);
  }

  private synchronized void hear(Link link, Sighting sighting) {
    if (link.equals(links.get(sighting.address())) && !own.contains(sighting.from())) {
      Set<Sighting> those = unread.computeIfAbsent(sighting.address(), unused -> new HashSet<>());
      if (those.size() < MAX_UNREAD && those.add(sighting) && sighting.unasked()) {
        onSighting.run();
      }
    }
  }

  private Optional<RawSocket> socket(InetAddress address) {
    return links.containsKey(address)
        ? Optional.ofNullable(sockets.get(channel(address)))
        : Optional.empty();
  }

  private Channel channel(InetAddress address) {
    return new Channel(requireNonNull(links.get(address)), Dialect.of(address));
  }
}
