package dev.portico.cli;

import io.fabric8.kubernetes.client.OAuthTokenProvider;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** A token that is fetched again before it expires, for commands that outlive it. */
final class RenewedToken implements OAuthTokenProvider {
  private static final Logger LOG = Logger.getLogger(RenewedToken.class);
  private static final Duration WITHOUT_EXPIRY = Duration.ofMinutes(1);
  private static final Duration MARGIN = Duration.ofSeconds(10);

  private final Supplier<ClientCredential> source;
  private final Clock clock;
  private ClientCredential current;
  private Instant fetchedAt;

  RenewedToken(ClientCredential first, Supplier<ClientCredential> source, Clock clock) {
    this.source = source;
    this.clock = clock;
    current = first;
    fetchedAt = clock.instant();
  }

  @Override
  public synchronized String getToken() {
    Instant now = clock.instant();
    Instant due =
        current.expiry().map(at -> at.minus(MARGIN)).orElse(fetchedAt.plus(WITHOUT_EXPIRY));
    // A source that fails, or that gives the old token again, is not asked for every request.
    if (now.isAfter(due) && now.isAfter(fetchedAt.plus(MARGIN))) {
      fetchedAt = now;
      try {
        current = source.get();
      } catch (CommandFailure e) {
        LOG.warnf("Keeping the old token. %s", e.getMessage());
      }
    }
    return current.token();
  }
}
