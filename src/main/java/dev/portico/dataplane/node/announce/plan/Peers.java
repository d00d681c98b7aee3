package dev.portico.dataplane.node.announce.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * The other agents, as one agent sees them at one moment.
 *
 * @param own its own report as the others see it; empty while its view is not current
 * @param unexpired those who may be alive
 * @param renewing those of them who were seen to be
 * @param macs of every agent that has a Lease, expired or not
 */
public record Peers(
    Optional<Report> own, List<Report> unexpired, List<Report> renewing, Set<Mac> macs) {

  boolean inContact() {
    return own.isPresent();
  }

  /** Without the Leases, any host may be an agent. */
  boolean mayBeAgent(Mac mac) {
    return !inContact() || macs.contains(mac);
  }

  boolean anyRenews(InetAddress address, Standing standing) {
    return renewing.stream().anyMatch(peer -> peer.on(address) == standing);
  }

  public boolean haveCandidate(InetAddress address) {
    return unexpired.stream().anyMatch(peer -> peer.on(address).isCandidate());
  }

  /** Waiting for its own offer to come back makes an agent see every offer that was made before. */
  boolean leaveItToUs(InetAddress address) {
    if (own.isEmpty()
        || !own.get().on(address).isCandidate()
        || unexpired.stream().anyMatch(peer -> peer.on(address) == Standing.HOLDING)) {
      return false;
    }
    UUID ours = lot(own.get(), address);
    return unexpired.stream()
        .filter(peer -> peer.on(address).isCandidate())
        .allMatch(peer -> ours.compareTo(lot(peer, address)) < 0);
  }

  /** A hash, so that addresses spread over the nodes. */
  private static UUID lot(Report report, InetAddress address) {
    return UUID.nameUUIDFromBytes((report.node() + "#" + address.getHostAddress()).getBytes(UTF_8));
  }
}
