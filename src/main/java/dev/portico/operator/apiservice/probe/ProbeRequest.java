package dev.portico.operator.apiservice.probe;

import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.tls.TlsKeyPair;
import java.time.Duration;
import java.util.Optional;

/**
 * What to ask each endpoint of an API.
 *
 * @param identity the client certificate, if there is one
 */
public record ProbeRequest(
    String serverName,
    String path,
    String groupVersion,
    Duration timeout,
    Optional<TlsKeyPair> identity) {
  public static ProbeRequest about(
      AggregatedApi api, Duration timeout, Optional<TlsKeyPair> identity) {
    return new ProbeRequest(
        api.serverName(), api.discoveryPath(), api.groupVersion(), timeout, identity);
  }
}
