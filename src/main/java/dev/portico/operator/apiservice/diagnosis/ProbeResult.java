package dev.portico.operator.apiservice.diagnosis;

import dev.portico.tls.ParsedCertificate;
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
public record ProbeResult(
    ApiServiceReason reason,
    String finding,
    int status,
    List<ParsedCertificate> chain,
    Instant at) {
  public boolean isGood() {
    return reason == ApiServiceReason.REACHABLE;
  }

  /** The aggregator reads no body, and has a client certificate of its own. */
  boolean wouldPassAggregator() {
    return isGood() || reason == ApiServiceReason.CLIENT_CERTIFICATE_REJECTED || status / 100 == 2;
  }

  boolean repeats(ProbeResult other) {
    return reason == other.reason && finding.equals(other.finding) && chain.equals(other.chain);
  }
}
