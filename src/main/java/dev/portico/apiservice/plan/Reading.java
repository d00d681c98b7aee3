package dev.portico.apiservice.plan;

import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;

/**
 * The result of one probe.
 *
 * @param finding completes a sentence about the endpoint, in words that a repeat would give again
 * @param status the HTTP status, or 0 if none came
 * @param chain what the backend presented, unverified; empty if it did not get that far
 * @param at when the probe began
 */
public record Reading(
    ApiReason reason, String finding, int status, List<X509Certificate> chain, Instant at) {
  public boolean isGood() {
    return reason == ApiReason.REACHABLE;
  }

  /** The aggregator reads no body, and has a client certificate of its own. */
  boolean wouldPassAggregator() {
    return isGood() || reason == ApiReason.CLIENT_CERTIFICATE_REJECTED || status / 100 == 2;
  }

  boolean repeats(Reading other) {
    return reason == other.reason && finding.equals(other.finding) && chain.equals(other.chain);
  }
}
