package dev.portico.agent.conntrack;

import dev.portico.net.IpPort;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Schedules checks for flows that are tracked in reverse. A host may reply once more after its
 * untranslated flow is deleted. The kernel then treats that reply as a new flow and the client's
 * packets as replies, so they bypass the Service's rules.
 */
final class ReversedFlowChecks {
  /** The kernel would have forgotten a quiet flow after this long by itself. */
  private static final Duration LATEST = Duration.ofSeconds(30);

  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);

  private final Set<IpPort> senders = new HashSet<>();
  private Instant until = Instant.MIN;
  private Instant quietSince = Instant.MIN;

  /** An untranslated flow to this host is being deleted. */
  void expect(IpPort sender, Instant now) {
    senders.add(sender);
    until = now.plus(LATEST);
    quietSince = now;
  }

  /** A host that keeps sending may recreate the reversed flow, so the next check comes soon. */
  void found(Instant now) {
    quietSince = now;
  }

  Set<IpPort> senders() {
    return Set.copyOf(senders);
  }

  /** The delay until the next check. It doubles, since each check lists the whole table. */
  Optional<Duration> nextCheck(Instant now) {
    if (now.isAfter(until)) {
      senders.clear();
      return Optional.empty();
    }
    return Optional.of(Duration.between(quietSince, now).abs().plus(FIRST_PAUSE));
  }
}
