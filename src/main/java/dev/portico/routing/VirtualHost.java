package dev.portico.routing;

import dev.portico.problem.ObjectKey;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Everything that a load balancer serves for one host.
 *
 * @param namespaces those that hold the host; more than one only where the class shares hosts
 * @param routes in order of precedence
 * @param streams one for each listener
 * @param keyPair the Secret to present
 */
public record VirtualHost(
    Host host,
    Set<String> namespaces,
    HostUse use,
    List<Route> routes,
    List<StreamRoute> streams,
    Optional<ObjectKey> keyPair) {

  /**
   * Merges the tables that hold the host. Of two rules for the same paths, or two certificates, the
   * older table's wins. So does its namespace, if two claims were stored at the same moment.
   */
  public static VirtualHost merge(
      Host host, Collection<ParsedRouteTable> tables, boolean shareHosts) {
    List<ParsedRouteTable> holders =
        tables.stream()
            .filter(table -> table.held().contains(host))
            .sorted(ParsedRouteTable.OLDEST_FIRST)
            .toList();
    Set<String> namespaces = new TreeSet<>();
    Map<List<Object>, Route> routes = new LinkedHashMap<>();
    Map<String, StreamRoute> streams = new TreeMap<>();
    Optional<ObjectKey> keyPair = Optional.empty();
    Optional<ObjectKey> closedBy = Optional.empty();
    HostUse use = HostUse.NONE;
    for (ParsedRouteTable holder : holders) {
      String namespace = holder.key().namespace();
      if (shareHosts || namespace.equals(holders.get(0).key().namespace())) {
        namespaces.add(namespace);
        holder
            .routes()
            .getOrDefault(host, List.of())
            .forEach(
                route ->
                    routes.merge(
                        List.of(route.match(), route.listeners()),
                        route,
                        (older, younger) -> older.yields() ? younger : older));
        holder
            .streams()
            .getOrDefault(host, List.of())
            .forEach(stream -> streams.putIfAbsent(stream.listener(), stream));
        keyPair = keyPair.or(() -> Optional.ofNullable(holder.keyPairs().get(host)));
        closedBy =
            closedBy.or(
                () -> Optional.of(holder.key()).filter(key -> holder.closed().contains(host)));
        use = Collections.max(List.of(use, holder.useOf(host)));
      }
    }
    closedBy.ifPresent(
        cause ->
            routes.replaceAll(
                (key, route) -> route.match().isChallenge() ? route : route.close(cause)));
    // The sort is stable, so among equals the older table's rule comes first.
    List<Route> ranked =
        routes.values().stream()
            .sorted(Comparator.comparing(Route::match, RequestMatch.PRECEDENCE))
            .toList();
    return new VirtualHost(host, namespaces, use, ranked, List.copyOf(streams.values()), keyPair);
  }

  static VirtualHost unheld(Host host) {
    return merge(host, List.of(), false);
  }

  /** A host that is held only for challenges keeps the certificate that it had without them. */
  public boolean choosesCertificate() {
    return use == HostUse.CERTIFICATE || use == HostUse.SITE;
  }

  /** The path is one reading of the request's own. */
  Optional<Route> route(HttpRequest request, String path) {
    return routes.stream().filter(route -> route.matches(request, path)).findFirst();
  }
}
