package dev.portico.dataplane.node.conntrack;

import dev.portico.dataplane.node.plan.IpPort;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * When to look for flows that are tracked backwards. A host may answer once more after its
 * untranslated flow is deleted. The kernel takes that answer for a new flow, and the client's
 * packets for its replies, so they never meet the Service's rules.
 */
final class LateAnswers {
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

  /** A host that keeps sending may be first again, so the next look comes soon. */
  void found(Instant now) {
    quietSince = now;
  }

  Set<IpPort> senders() {
    return Set.copyOf(senders);
  }

  /** Asked after each look. The pauses double, since each look lists the whole table. */
  Optional<Duration> nextLook(Instant now) {
    if (now.isAfter(until)) {
      senders.clear();
      return Optional.empty();
    }
    return Optional.of(Duration.between(quietSince, now).abs().plus(FIRST_PAUSE));
  }
}
