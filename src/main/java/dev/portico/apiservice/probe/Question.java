package dev.portico.apiservice.probe;

import dev.portico.apiservice.plan.Api;
import dev.portico.tls.TlsKeyPair;
import java.time.Duration;
import java.util.Optional;

/**
 * What to ask each endpoint of an API.
 *
 * @param identity the client certificate, if there is one
 */
public record Question(
    String serverName,
    String path,
    String groupVersion,
    Duration timeout,
    Optional<TlsKeyPair> identity) {
  public static Question about(Api api, Duration timeout, Optional<TlsKeyPair> identity) {
    return new Question(
        api.serverName(), api.discoveryPath(), api.groupVersion(), timeout, identity);
  }
}
