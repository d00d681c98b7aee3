package dev.portico.agent.layer2.election;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The other agents, as one agent sees them at one moment.
 *
 * @param own its own report as the others see it; empty while its view is not current
 * @param unexpired the agents whose Lease has not expired
 * @param renewing the unexpired agents that were seen to renew their Lease
 * @param recent the unexpired agents, and those that may only be restarting
 * @param all every other agent that has a Lease, expired or not
 */
public record PeerView(
    Optional<AnnouncerReport> own,
    List<AnnouncerReport> unexpired,
    List<AnnouncerReport> renewing,
    List<AnnouncerReport> recent,
    List<AnnouncerReport> all) {

  boolean isCurrent() {
    return own.isPresent();
  }

  /** While the view is not current, any host may be an agent. */
  boolean mayBeAgent(MacAddress mac) {
    return !isCurrent() || isAgent(mac);
  }

  boolean isAgent(MacAddress mac) {
    return all.stream().anyMatch(peer -> peer.macs().contains(mac));
  }

  Set<MacAddress> macs() {
    return all.stream().flatMap(peer -> peer.macs().stream()).collect(Collectors.toSet());
  }

  /** The MACs of the nodes whose Lease, expired or not, says that they answer for the address. */
  Set<MacAddress> claimants(IpAddress address) {
    return all.stream()
        .filter(peer -> peer.roleFor(address).answers())
        .flatMap(peer -> peer.macs().stream())
        .collect(Collectors.toSet());
  }

  /** Whether another node may have the address too. */
  boolean mayHaveOtherOwner(IpAddress address) {
    return !isCurrent() || all.stream().anyMatch(peer -> peer.roleFor(address).answers());
  }

  boolean anyRenews(IpAddress address, AnnouncerRole role) {
    return renewing.stream().anyMatch(peer -> peer.roleFor(address) == role);
  }

  public boolean hasCandidate(IpAddress address) {
    return unexpired.stream().anyMatch(peer -> peer.roleFor(address).isCandidate());
  }

  /**
   * Whether this node is the best candidate for an address that nobody holds. It counts as a
   * candidate only once the watch shows its own Lease, because by then it has seen every earlier
   * candidate too.
   */
  boolean isOurTurn(IpAddress address) {
    if (own.isEmpty()
        || !own.get().roleFor(address).isCandidate()
        || unexpired.stream().anyMatch(peer -> peer.roleFor(address) == AnnouncerRole.HOLDING)) {
      return false;
    }
    Comparator<AnnouncerReport> rank =
        Comparator.comparing(
                (AnnouncerReport each) -> each.roleFor(address) == AnnouncerRole.CORDONED)
            .thenComparing(each -> rankHash(each, address));
    return unexpired.stream()
        .filter(peer -> peer.roleFor(address).isCandidate())
        .allMatch(peer -> rank.compare(own.get(), peer) < 0);
  }

  /** A hash, so that addresses spread over the nodes. */
  private static UUID rankHash(AnnouncerReport report, IpAddress address) {
    return UUID.nameUUIDFromBytes((report.node() + "#" + address.uncompressed()).getBytes(UTF_8));
  }
}
