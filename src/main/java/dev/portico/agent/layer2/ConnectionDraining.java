package dev.portico.agent.layer2;

import dev.portico.agent.conntrack.Conntrack;
import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.layer2.election.AnnouncementState;
import dev.portico.agent.layer2.election.EthernetLink;
import dev.portico.agent.layer2.election.ForwardingRules;
import dev.portico.agent.layer2.election.NodeInterfaces;
import dev.portico.agent.layer2.election.PeerView;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import java.io.IOException;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps TCP connections alive when an address moves. A former owner asks for the packets of the
 * connections that it still has, and the new owner forwards them.
 */
final class ConnectionDraining {
  /** Leaves time for clients to learn of the move, since they connect here until then. */
  private static final long MIN_MILLIS = 3000;

  /** A limit, because conntrack keeps a connection for days after its client has vanished. */
  private static final long MAX_MILLIS = 3_600_000;

  private static final long RETRY_MILLIS = 5000;

  /** A limit, because each draining address takes room in the Lease. */
  private static final int MAX_ADDRESSES = 1000;

  private record Released(IpAddress nodeAddress, long at) {}

  private final FailureLog failures;
  private final Map<IpFamily, ForwardingRuleWriter> forwarding = new EnumMap<>(IpFamily.class);
  private final Map<IpAddress, Released> released = new HashMap<>();
  private long checkAt;
  private long retryAt;

  ConnectionDraining(IptablesBackend backend, FailureLog failures, long now) {
    this.failures = failures;
    Stream.of(IpFamily.values())
        .forEach(each -> forwarding.put(each, new ForwardingRuleWriter(each, backend)));
    checkAt = now;
    retryAt = now;
  }

  /** Continues the previous agent's draining, since the kernel still has those connections. */
  void resume(Map<IpAddress, IpAddress> draining, long now) {
    draining.forEach((address, own) -> released.put(address, new Released(own, now)));
    checkAt = now + MIN_MILLIS;
  }

  /**
   * Call it before announcing an address, because packets of old connections arrive at once.
   *
   * @param states of every wanted address
   */
  void sync(
      Map<IpAddress, AnnouncementState> states,
      Map<IpAddress, EthernetLink> links,
      NodeInterfaces interfaces,
      PeerView peers,
      long now)
      throws InterruptedException {
    released.keySet().retainAll(states.keySet());
    Set<IpAddress> held = new HashSet<>();
    states.forEach(
        (address, state) -> {
          if (state.answers()) {
            held.add(address);
            // An address that is still being adopted may turn out to have moved.
            if (!(state instanceof AnnouncementState.Probing)) {
              released.remove(address);
            }
          }
          EthernetLink link = links.get(address);
          if (state instanceof AnnouncementState.Releasing
              && link != null
              && released.size() < MAX_ADDRESSES) {
            nodeAddress(address, link, interfaces)
                .ifPresent(own -> released.put(address, new Released(own, now)));
            checkAt = now + MIN_MILLIS;
          }
        });
    if (!released.isEmpty() && now - checkAt >= 0) {
      forgetFinished(now);
    }
    // While the Leases are not current, the existing rules are the best guess and are kept.
    if ((peers.own().isPresent() || held.isEmpty()) && now - retryAt >= 0) {
      for (Map.Entry<IpFamily, ForwardingRuleWriter> each : forwarding.entrySet()) {
        try {
          each.getValue().sync(ForwardingRules.of(each.getKey(), held, released.keySet(), peers));
        } catch (IOException e) {
          failures.report("forward the connections of a moved address", e.getMessage(), now);
          retryAt = now + RETRY_MILLIS;
        }
      }
    }
  }

  /** Each draining address, with the node address to which its packets should be forwarded. */
  Map<IpAddress, IpAddress> draining() {
    return released.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, each -> each.getValue().nodeAddress()));
  }

  boolean isEmpty() {
    return released.isEmpty()
        && forwarding.values().stream().allMatch(ForwardingRuleWriter::isEmpty);
  }

  private void forgetFinished(long now) throws InterruptedException {
    released.values().removeIf(each -> now - each.at() > MAX_MILLIS);
    // Listing connections is slow on a busy node, so the checks become less frequent.
    long youngest = released.values().stream().mapToLong(each -> now - each.at()).min().orElse(0);
    checkAt = now + Math.max(MIN_MILLIS, youngest / 4);
    try {
      released.keySet().retainAll(destinationsOfOpenConnections());
    } catch (IOException e) {
      failures.report("list the connections of a moved address", e.getMessage(), now);
    }
  }

  private Set<IpAddress> destinationsOfOpenConnections() throws IOException, InterruptedException {
    Set<IpAddress> found = new HashSet<>();
    for (IpFamily family : released.keySet().stream().map(IpAddress::family).distinct().toList()) {
      found.addAll(new Conntrack(family).openTcpDestinations());
    }
    return found;
  }

  /** A node address that the next owner reaches directly, preferably in the same subnet. */
  private static Optional<IpAddress> nodeAddress(
      IpAddress address, EthernetLink link, NodeInterfaces interfaces) {
    return interfaces.segments().stream()
        .filter(segment -> segment.link().equals(link))
        .sorted(Comparator.comparing(segment -> !segment.range().contains(address)))
        .flatMap(
            segment ->
                interfaces.nodeAddresses().stream()
                    .filter(segment.range()::contains)
                    .sorted(Comparator.comparing(IpAddress::uncompressed)))
        .filter(own -> own.family() == address.family() && !own.isLinkLocal())
        .findFirst();
  }
}
