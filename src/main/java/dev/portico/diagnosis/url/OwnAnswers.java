package dev.portico.diagnosis.url;

import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.diagnosis.Front;

/** The statuses that a load balancer gives in place of a backend. */
record OwnAnswers(boolean cloud, int unavailable, int unmatched) {
  private static final OwnAnswers HAPROXY = new OwnAnswers(false, 503, 404);

  /** In the cloud, an empty backend service takes both closed and unmatched requests. */
  static OwnAnswers of(Front front) {
    return front
        .spec()
        .map(LoadBalancerSpec::gcp)
        .map(gcp -> gcp.scheme() == GcpSettings.Scheme.REGIONAL_INTERNAL ? 503 : 502)
        .map(status -> new OwnAnswers(true, status, status))
        .orElse(HAPROXY);
  }
}
