package dev.portico.routing;

import dev.portico.api.HostPolicy;
import dev.portico.api.Listener;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTableSpec;
import dev.portico.problem.ObjectKey;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts the routes that several tables have for one host into one order, with what each asks for the
 * whole host.
 */
final class HostRoutes {
  private final Host host;
  private final List<ParsedRouteTable> holders;
  private final List<ParsedHostPolicy> policies;
  private final RouteFilters hostFilters;

  /** The holders come oldest first. */
  HostRoutes(Host host, List<ParsedRouteTable> holders) {
    this.host = host;
    this.holders = holders;
    policies = holders.stream().flatMap(holder -> holder.policyFor(host).stream()).toList();
    hostFilters =
        policies.stream()
            .map(ParsedHostPolicy::filters)
            .reduce(RouteFilters.NONE, RouteFilters::within);
  }

  /**
   * Also for the requests that no route takes. Where only one of a kind can count, it is the oldest
   * table's.
   */
  RouteFilters hostFilters() {
    return hostFilters;
  }

  /**
   * TLS that passes through is under the host's ranges. No other check can see into it, so with one
   * of those it is closed.
   */
  StreamRoute protect(StreamRoute stream) {
    if (!stream.listener().equals(Listener.HTTPS)) {
      return stream;
    }
    RouteFilters ranges = hostFilters.ranges();
    boolean open =
        ranges.all().containsAll(hostFilters.accessChecks())
            && holders.stream().noneMatch(holder -> holder.closed().contains(host));
    return new StreamRoute(
        stream.table(),
        stream.listener(),
        open ? stream.backends() : WeightedTarget.UNAVAILABLE,
        stream.ranges().within(ranges));
  }

  /** Whether the table makes {@link #protect} close the host's streams. */
  static boolean closesStreams(RouteTableSpec spec, String host) {
    HostPolicy policy = spec.hostPolicy();
    return spec.closedHosts().contains(host)
        || (policy != null
            && policy.hosts().contains(host)
            && policy.filters().stream().anyMatch(RouteFilter::protectsByContent));
  }

  /** In order of precedence. The canaries come oldest first. */
  List<Route> ranked(List<ParsedRouteTable> canaries) {
    boolean patterns = policies.stream().anyMatch(ParsedHostPolicy::patternPaths);
    boolean tls =
        !host.isAny()
            && (policies.stream().anyMatch(ParsedHostPolicy::tls)
                || holders.stream().anyMatch(holder -> holder.keyPairs().containsKey(host)));
    Optional<ObjectKey> closedBy =
        holders.stream()
            .filter(holder -> holder.closed().contains(host))
            .map(ParsedRouteTable::key)
            .findFirst();
    Map<String, List<Route>> offers =
        canaries.stream()
            .flatMap(canary -> canary.routes().getOrDefault(host, List.of()).stream())
            .collect(Collectors.groupingBy(offer -> PatternPaths.plain(offer.path())));
    Map<List<Object>, Route> routes = new LinkedHashMap<>();
    for (ParsedRouteTable holder : holders) {
      RouteFilters outer =
          holder.policyFor(host).map(own -> own.filters().within(hostFilters)).orElse(hostFilters);
      for (Route given : holder.routes().getOrDefault(host, List.of())) {
        Route route =
            tls
                ? given
                : given.with(
                    given
                        .filters()
                        .without(
                            filter ->
                                filter instanceof Filter.RequireHttps https
                                    && https.onlyWithTls()));
        if (!route.match().isChallenge() && route.closedBy().isEmpty()) {
          route =
              closedBy.isPresent()
                  ? route.close(closedBy.get())
                  : withCanary(route.with(route.filters().within(outer)), offers);
        }
        if (!patterns || !route.has(RouteRule.Role.UNLESS_PATH_SERVED)) {
          route = patterns ? route.at(host, route.amongPatterns(route.match())) : route;
          routes.merge(
              List.of(route.match(), route.listeners()),
              route,
              (older, younger) -> older.yields() ? younger : older);
        }
      }
    }
    // The sort is stable, so among equals the older table's rule comes first.
    return withoutNeedless(routes.values())
        .sorted(Comparator.comparing(Route::match, RequestMatch.PRECEDENCE))
        .toList();
  }

  static boolean isOwn(Route route) {
    return !route.match().isChallenge() && !route.has(RouteRule.Role.UNLESS_HOST_SERVED);
  }

  private static Stream<Route> withoutNeedless(Collection<Route> routes) {
    if (routes.stream().allMatch(route -> route.role().isEmpty())) {
      return routes.stream();
    }
    boolean served = routes.stream().anyMatch(HostRoutes::isOwn);
    Set<UrlPath> paths =
        routes.stream()
            .filter(
                route ->
                    !route.has(RouteRule.Role.UNLESS_PATH_SERVED)
                        && route.path().kind() != PathType.BELOW)
            .map(route -> route.path().path())
            .collect(Collectors.toSet());
    return routes.stream()
        .filter(route -> !(served && route.has(RouteRule.Role.UNLESS_HOST_SERVED)))
        .filter(
            route ->
                !(route.has(RouteRule.Role.UNLESS_PATH_SERVED)
                    && paths.contains(route.path().path())));
  }

  /**
   * Only the oldest counts. The main route's filters, and so its protections, apply to the canary's
   * requests.
   */
  private static Route withCanary(Route main, Map<String, List<Route>> offers) {
    if (offers.isEmpty()) {
      return main;
    }
    for (Route offer : offers.getOrDefault(PatternPaths.plain(main.path()), List.of())) {
      Optional<Filter.Canary> canary = offer.filters().find(Filter.Canary.class);
      if (canary.isPresent()
          && !main.filters().answers()
          && PatternPaths.areAlike(offer.path(), main.path())) {
        Filter joined =
            canary.get().to(RouteTarget.asCanary(offer.mainTarget(), main.mainTarget()));
        return main.with(main.filters().overriddenBy(new RouteFilters(List.of(joined))));
      }
    }
    return main;
  }
}
