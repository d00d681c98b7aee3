package dev.portico.cli.explain.url;

import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.cli.diagnosis.LoadBalancerView;

/** The HTTP statuses that a load balancer itself returns when no backend gets the request. */
record ProxyResponses(boolean cloud, int unavailable, int unmatched) {
  private static final ProxyResponses HAPROXY = new ProxyResponses(false, 503, 404);

  /** In the cloud, an empty backend service takes both closed and unmatched requests. */
  static ProxyResponses of(LoadBalancerView loadBalancer) {
    return loadBalancer
        .spec()
        .map(LoadBalancerSpec::gcp)
        .map(gcp -> gcp.scheme() == GcpSettings.Scheme.REGIONAL_INTERNAL ? 503 : 502)
        .map(status -> new ProxyResponses(true, status, status))
        .orElse(HAPROXY);
  }
}
