package dev.portico.apiservice.plan;

import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import java.time.Instant;
import java.util.Optional;

/**
 * One endpoint, and what became of its probe.
 *
 * @param certificate empty if it showed none, or the APIService skips verification
 */
public record Examined(
    Destination destination, Reading reading, Optional<Trust.Judgement> certificate) {
  public boolean isHealthy() {
    return !reading.reason().isFault() && certificateFault().isEmpty();
  }

  public EndpointVerdict verdict() {
    Optional<Trust.Judgement> fault = certificateFault().filter(unused -> reading.isGood());
    return new EndpointVerdict(
        destination.address(),
        destination.pod().orElse(null),
        isHealthy(),
        fault.map(Trust.Judgement::reason).orElse(reading.reason()).code(),
        fault.map(Trust.Judgement::finding).orElse(reading.finding()));
  }

  /** Since Kubernetes 1.36 the aggregator's probe verifies the certificate, as requests do. */
  boolean wouldPassAggregator() {
    return reading.wouldPassAggregator() && certificateFault().isEmpty();
  }

  Optional<Instant> expiry() {
    return certificate
        .map(Trust.Judgement::expiry)
        .or(() -> reading.chain().stream().findFirst().map(Trust::expiry));
  }

  private Optional<Trust.Judgement> certificateFault() {
    return certificate.filter(judgement -> judgement.reason().isFault());
  }
}
