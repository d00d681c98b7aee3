package dev.portico.routing;

import dev.portico.api.ObjectKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The whole of one load balancer's routing, and the definition that providers must agree with. */
public record Router(Map<Host, VirtualHost> hosts) {

  public static Router merge(Collection<Member> members, boolean shareHosts) {
    Map<Host, List<Member>> holders = new HashMap<>();
    for (Member member : members) {
      member
          .held()
          .forEach(host -> holders.computeIfAbsent(host, unused -> new ArrayList<>()).add(member));
    }
    Map<Host, VirtualHost> hosts = new TreeMap<>();
    holders.forEach((host, those) -> hosts.put(host, VirtualHost.merge(host, those, shareHosts)));
    return new Router(hosts);
  }

  /**
   * The host is chosen first, and for good: a path that it lacks does not fall through to a
   * wildcard or the catch-all, which may be another tenant's. Empty means the load balancer's
   * default.
   */
  public Optional<Route> route(String hostHeader, String requestTarget) {
    String path = UrlPath.ofRequest(requestTarget);
    return candidates(hostHeader)
        .filter(host -> !host.routes().isEmpty())
        .findFirst()
        .flatMap(
            host ->
                host.routes().stream().filter(route -> route.match().matches(path)).findFirst());
  }

  /**
   * The Secret to present for a server name, or empty for the load balancer's default. A host
   * without one may use a wildcard's or the catch-all's, but only from its own namespace.
   */
  public Optional<ObjectKey> keyPair(String serverName) {
    List<VirtualHost> candidates = candidates(serverName).toList();
    return candidates.stream()
        .flatMap(host -> host.keyPair().stream())
        .filter(secret -> candidates.get(0).namespaces().contains(secret.namespace()))
        .findFirst();
  }

  private Stream<VirtualHost> candidates(String name) {
    return Host.candidates(name).stream().map(hosts::get).filter(Objects::nonNull);
  }
}
