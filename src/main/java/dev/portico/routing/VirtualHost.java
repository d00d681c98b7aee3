package dev.portico.routing;

import dev.portico.problem.ObjectKey;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Everything that a load balancer serves for one host.
 *
 * @param namespaces those that hold the host; more than one only where the class shares hosts
 * @param routes in order of precedence
 * @param streams one for each listener
 * @param keyPair the Secret to present
 * @param filters those for the whole host, which its routes have already
 */
public record VirtualHost(
    Host host,
    Set<String> namespaces,
    HostUse use,
    List<Route> routes,
    List<StreamRoute> streams,
    Optional<ObjectKey> keyPair,
    RouteFilters filters) {

  /**
   * Merges the tables that hold the host. Of two rules for the same paths, or two certificates, the
   * older table's wins. So does its namespace, if two claims were stored at the same moment.
   *
   * @param tables at least those that hold a given host
   */
  public static VirtualHost merge(
      Host host, Function<Host, Collection<ParsedRouteTable>> tables, boolean shareHosts) {
    VirtualHost own = ofOwnTables(host, tables.apply(host), shareHosts);
    if (own.routes.stream().anyMatch(HostRoutes::isOwn)) {
      return own;
    }
    return tables.apply(host).stream()
        .filter(
            table ->
                table.held().contains(host) && own.namespaces.contains(table.key().namespace()))
        .sorted(ParsedRouteTable.OLDEST_FIRST)
        .flatMap(
            table ->
                table
                    .policy()
                    .map(policy -> policy.aliases().get(host))
                    .filter(table.held()::contains)
                    .map(main -> ofOwnTables(main, tables.apply(main), shareHosts))
                    .filter(main -> main.namespaces.contains(table.key().namespace()))
                    .stream())
        .findFirst()
        .map(own::asAliasOf)
        .orElse(own);
  }

  private static VirtualHost ofOwnTables(
      Host host, Collection<ParsedRouteTable> tables, boolean shareHosts) {
    List<ParsedRouteTable> all =
        tables.stream()
            .filter(table -> table.held().contains(host))
            .sorted(ParsedRouteTable.OLDEST_FIRST)
            .toList();
    Optional<String> first =
        all.stream()
            .filter(table -> !table.canary())
            .map(table -> table.key().namespace())
            .findFirst();
    Map<Boolean, List<ParsedRouteTable>> canaries =
        all.stream()
            .filter(table -> shareHosts || first.equals(Optional.of(table.key().namespace())))
            .collect(Collectors.partitioningBy(ParsedRouteTable::canary));
    List<ParsedRouteTable> holders = canaries.getOrDefault(false, List.of());
    Set<String> namespaces = new TreeSet<>();
    Map<String, StreamRoute> streams = new TreeMap<>();
    Optional<ObjectKey> keyPair = Optional.empty();
    HostUse use = HostUse.NONE;
    for (ParsedRouteTable holder : holders) {
      namespaces.add(holder.key().namespace());
      holder
          .streams()
          .getOrDefault(host, List.of())
          .forEach(stream -> streams.putIfAbsent(stream.listener(), stream));
      keyPair = keyPair.or(() -> Optional.ofNullable(holder.keyPairs().get(host)));
      use = Collections.max(List.of(use, holder.useOf(host)));
    }
    HostRoutes routes = new HostRoutes(host, holders);
    return new VirtualHost(
        host,
        namespaces,
        use,
        routes.ranked(canaries.getOrDefault(true, List.of())),
        streams.values().stream().map(routes::protect).toList(),
        keyPair,
        routes.hostFilters());
  }

  /**
   * It gets every route of the other, since with only some a protected path could be reached by an
   * open one.
   */
  private VirtualHost asAliasOf(VirtualHost main) {
    List<Route> all =
        Stream.concat(
                routes.stream().filter(route -> route.match().isChallenge()),
                main.routes.stream().map(route -> route.at(host, route.match())))
            .toList();
    return new VirtualHost(
        host, namespaces, HostUse.SITE, all, streams, keyPair.or(() -> main.keyPair), main.filters);
  }

  static VirtualHost unheld(Host host) {
    return ofOwnTables(host, List.of(), false);
  }

  /** A host that is held only for challenges keeps the certificate that it had without them. */
  public boolean choosesCertificate() {
    return use == HostUse.CERTIFICATE || use == HostUse.SITE;
  }

  public boolean ignoresCase() {
    return routes.stream().anyMatch(route -> route.path().ignoresCase());
  }

  /** The path is one reading of the request's own. */
  Optional<Route> route(HttpRequest request, String path) {
    return routes.stream().filter(route -> route.matches(request, path)).findFirst();
  }

  /** For a request that a route takes in any case, and whose backend may so read it too. */
  Optional<Route> routeInAnyCase(HttpRequest request) {
    String path = request.path().normalized();
    return routes.stream()
        .filter(route -> route.matches(request, route.path().inOwnCase(path)))
        .findFirst();
  }
}
