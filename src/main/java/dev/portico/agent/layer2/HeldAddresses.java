package dev.portico.agent.layer2;

import static java.util.Objects.requireNonNull;

import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.layer2.election.DesiredAnnouncement;
import dev.portico.agent.layer2.election.EthernetLink;
import dev.portico.agent.layer2.election.NodeInterfaces;
import dev.portico.agent.layer2.election.NodeInterfaces.Placement;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.pool.ServiceAddresses;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps the announced addresses on the node's interfaces. An address is added only after its {@link
 * AddressGuard} rules, and removed before them.
 */
final class HeldAddresses {
  private static final long RELOAD_MILLIS = 5000;
  private static final long RETRY_MILLIS = 1000;

  /** How long to poll faster after a link goes down, since it often comes straight back. */
  private static final long FAST_POLL_MILLIS = 30_000;

  private final FailureLog failures;
  private final Map<IpFamily, AddressGuard> guards = new EnumMap<>(IpFamily.class);
  private Map<IpAddress, DesiredAnnouncement> lastWanted = Map.of();
  private NodeInterfaces interfaces;
  private long loadedAt;
  private long retryAt;
  private long fastPollUntil;

  HeldAddresses(IptablesBackend backend, FailureLog failures, long now)
      throws IOException, InterruptedException {
    this.failures = failures;
    Stream.of(IpFamily.values()).forEach(each -> guards.put(each, new AddressGuard(each, backend)));
    interfaces = InterfaceAddresses.read();
    loadedAt = now;
    retryAt = now;
    fastPollUntil = now;
  }

  /** The node's interfaces as recently read. Reads them again at once if a link in use is down. */
  NodeInterfaces interfaces(Collection<EthernetLink> inUse, long now) throws InterruptedException {
    if (inUse.stream().distinct().anyMatch(InterfaceAddresses::hasLostCarrier)) {
      fastPollUntil = now + FAST_POLL_MILLIS;
      reload(now);
    } else if (now - loadedAt >= (now - fastPollUntil < 0 ? RETRY_MILLIS : RELOAD_MILLIS)) {
      reload(now);
    }
    return interfaces;
  }

  /** Returns the addresses that are on an interface afterwards. */
  Set<IpAddress> sync(
      List<Placement> placements, Map<IpAddress, DesiredAnnouncement> wanted, long now)
      throws InterruptedException {
    Set<IpAddress> before = interfaces.held();
    if (now - retryAt < 0) {
      return before;
    }
    // An address that is being removed keeps its ports open, because its next owner may send
    // clients through this node.
    Map<IpAddress, DesiredAnnouncement> guarded = new HashMap<>(lastWanted);
    guarded.keySet().retainAll(before);
    guarded.putAll(wanted);
    lastWanted = wanted;
    List<Placement> safe = new ArrayList<>(placements);
    for (IpFamily family : IpFamily.values()) {
      Map<IpAddress, Set<ServiceAddresses.Port>> ports = new HashMap<>();
      Stream.concat(before.stream(), placements.stream().map(Placement::address))
          .filter(each -> each.family() == family)
          .forEach(
              each ->
                  ports.put(
                      each, guarded.containsKey(each) ? guarded.get(each).ports() : Set.of()));
      try {
        requireNonNull(guards.get(family)).sync(ports, now);
      } catch (IOException e) {
        failed("guard the announced addresses", e, now);
        safe.removeIf(
            each -> ports.containsKey(each.address()) && !before.contains(each.address()));
      }
    }
    List<String> changes = interfaces.changesTo(safe);
    if (!changes.isEmpty()) {
      try {
        InterfaceAddresses.change(changes);
      } catch (IOException e) {
        failed("change the node's addresses", e, now);
      }
      reload(now);
    }
    return interfaces.held();
  }

  boolean isEmpty() {
    return interfaces.assigned().isEmpty()
        && guards.values().stream().allMatch(AddressGuard::isEmpty);
  }

  private void reload(long now) throws InterruptedException {
    loadedAt = now;
    try {
      interfaces = InterfaceAddresses.read();
    } catch (IOException e) {
      failed("read the node's addresses", e, now);
    }
  }

  private void failed(String action, IOException cause, long now) {
    failures.report(action, cause.getMessage(), now);
    retryAt = now + RETRY_MILLIS;
  }
}
