package dev.portico.operator.apiservice.diagnosis;

import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import dev.portico.tls.ParsedCertificate;
import java.time.Instant;
import java.util.Optional;

/**
 * One endpoint, and what became of its probe.
 *
 * @param certificate empty if it showed none, or the APIService skips verification
 */
public record ProbedEndpoint(
    ProbeTarget target, ProbeResult result, Optional<ServingCertificateCheck.Result> certificate) {
  public boolean isHealthy() {
    return !result.reason().isFault() && certificateFault().isEmpty();
  }

  public EndpointVerdict verdict() {
    Optional<ServingCertificateCheck.Result> fault =
        certificateFault().filter(unused -> result.isGood());
    return new EndpointVerdict(
        target.address(),
        target.pod().orElse(null),
        isHealthy(),
        fault.map(ServingCertificateCheck.Result::reason).orElse(result.reason()).code(),
        fault.map(ServingCertificateCheck.Result::finding).orElse(result.finding()));
  }

  /** Since Kubernetes 1.36 the aggregator's probe verifies the certificate, as requests do. */
  boolean wouldPassAggregator() {
    return result.wouldPassAggregator() && certificateFault().isEmpty();
  }

  Optional<Instant> expiry() {
    return certificate
        .map(ServingCertificateCheck.Result::expiry)
        .or(() -> result.chain().stream().findFirst().map(ParsedCertificate::notAfter));
  }

  private Optional<ServingCertificateCheck.Result> certificateFault() {
    return certificate.filter(judgement -> judgement.reason().isFault());
  }
}
