package dev.portico.routing;

import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The whole of one load balancer's routing, and the definition that providers must agree with. */
public record Router(Map<Host, VirtualHost> hosts, DomainPins pins) {

  public static Router merge(
      Collection<ParsedRouteTable> tables, boolean shareHosts, DomainPins pins) {
    Map<Host, List<ParsedRouteTable>> holders = new HashMap<>();
    for (ParsedRouteTable table : tables) {
      table
          .held()
          .forEach(host -> holders.computeIfAbsent(host, unused -> new ArrayList<>()).add(table));
    }
    Map<Host, VirtualHost> hosts = new TreeMap<>();
    holders.forEach(
        (host, those) ->
            hosts.put(
                host,
                VirtualHost.merge(
                    host, each -> holders.getOrDefault(each, List.of()), shareHosts)));
    return new Router(hosts, pins);
  }

  /**
   * Empty means the load balancer's default.
   *
   * @throws Regex.TooCostly where the load balancer refuses the request
   */
  public Optional<Route> route(HttpRequest request) {
    String path = request.path().normalized();
    return consulted(request.host()).stream()
        .flatMap(host -> host.route(request, path).stream())
        .findFirst();
  }

  /**
   * The routes whose protections a request must pass: its own, and then those of the same host that
   * a backend could take its path for.
   */
  public List<Route> protections(HttpRequest request) {
    return route(request)
        .map(own -> host(own.host()))
        .or(
            () ->
                consulted(request.host()).stream()
                    .filter(host -> host.use() == HostUse.SITE)
                    .findFirst())
        .stream()
        .flatMap(
            host ->
                Stream.concat(
                    request.path().readings().stream()
                        .flatMap(path -> host.route(request, path).stream()),
                    route(request)
                        .filter(own -> own.path().ignoresCase())
                        .flatMap(own -> host.routeInAnyCase(request))
                        .stream()))
        .distinct()
        .toList();
  }

  /** The hosts whose rules a request is matched against, in order. Some may be unheld. */
  public List<VirtualHost> consulted(String hostHeader) {
    HostFallback fallback = fallback();
    List<VirtualHost> consulted = new ArrayList<>();
    for (Host host : Host.candidates(hostHeader)) {
      if (host.isAny() && fallback.barsCatchAll(Host.nameIn(hostHeader))) {
        break;
      }
      consulted.add(host(host));
      if (fallback.endsAt(host)) {
        break;
      }
    }
    return consulted;
  }

  public HostFallback fallback() {
    return new HostFallback(this::host, pins);
  }

  /**
   * The Secret to present for a server name, or empty for the load balancer's default. A host
   * without one may use a wildcard's or the catch-all's, but only from its own namespace.
   */
  public Optional<ObjectKey> keyPair(String serverName) {
    List<VirtualHost> candidates =
        Host.candidates(serverName).stream()
            .map(this::host)
            .filter(VirtualHost::choosesCertificate)
            .toList();
    return candidates.stream()
        .flatMap(host -> host.keyPair().stream())
        .filter(secret -> candidates.get(0).namespaces().contains(secret.namespace()))
        .findFirst();
  }

  private VirtualHost host(Host host) {
    return Optional.ofNullable(hosts.get(host)).orElseGet(() -> VirtualHost.unheld(host));
  }
}
