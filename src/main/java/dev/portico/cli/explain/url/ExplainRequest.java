package dev.portico.cli.explain.url;

import dev.portico.api.Listener;
import dev.portico.net.IpAddress;
import dev.portico.routing.HttpRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The request that the user wants explained.
 *
 * @param headers the lines of each header, by its name in lower case
 * @param loadBalancer chooses among several that serve the host, since DNS is not asked
 * @param client the address that the request comes from
 */
public record ExplainRequest(
    RequestUrl url,
    String method,
    Map<String, List<String>> headers,
    Optional<String> loadBalancer,
    Optional<IpAddress> client) {

  /** The URL that rules go by. A Host header changes it, but not the address or the certificate. */
  RequestUrl routedUrl() {
    return RequestUrl.parse(hostHeader())
        .ifValid()
        .map(named -> new RequestUrl(url.secure(), named.host(), url.port(), url.target()))
        .orElse(url);
  }

  HttpRequest http() {
    return new HttpRequest(
        url.secure() ? Listener.HTTPS : Listener.HTTP, method, hostHeader(), url.target(), headers);
  }

  private String hostHeader() {
    return headers.getOrDefault("host", List.of(url.authority())).get(0);
  }
}
