package dev.portico.proxy.config;

import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.Filter;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.StreamRoute;
import dev.portico.routing.WeightedTarget;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One route that an entry of the route map can take.
 *
 * @param key the route's own key, which the entry's begins with
 * @param listeners empty for all
 * @param backends empty answers 404
 * @param closed whether it answers 503 in place of a protection
 */
record RouteChoice(
    String key,
    RequestMatch match,
    Set<String> listeners,
    RouteFilters filters,
    List<WeightedTarget> backends,
    boolean closed) {
  private static final RequestMatch ANY = RequestMatch.of(PathMatch.FALLBACK);

  static RouteChoice of(Route route, String key, boolean allowExternalName) {
    return new RouteChoice(
        key,
        route.match(),
        route.listeners(),
        route.filters(),
        allowed(route.backends(), allowExternalName),
        route.closedBy().isPresent());
  }

  static RouteChoice of(StreamRoute stream, String key, boolean allowExternalName) {
    return new RouteChoice(
        key,
        ANY,
        Set.of(),
        RouteFilters.NONE,
        allowed(stream.backends(), allowExternalName),
        false);
  }

  /** The load balancer's default. */
  static RouteChoice otherwise(Optional<RouteTarget> target) {
    return new RouteChoice(
        "/",
        ANY,
        Set.of(),
        RouteFilters.NONE,
        target.stream().map(each -> new WeightedTarget(each, 1)).toList(),
        false);
  }

  boolean isStream() {
    return key.startsWith(RouteAction.STREAM);
  }

  Stream<BackendKey> backendKeys() {
    return backends.stream()
        .flatMap(backend -> BackendKey.of(backend.target(), isStream()).stream());
  }

  Optional<Filter.SourceRanges> sourceRanges() {
    return filters.find(Filter.SourceRanges.class);
  }

  /** Whether the front end's own rules must check the request. */
  boolean isGuarded() {
    return closed || !filters.sourceRanges().isEmpty() || filters.plainHttp() != PlainHttp.SERVE;
  }

  /** Two routes of a host that differ in this make the readings of a path matter. */
  List<Object> protection() {
    return List.of(sourceRanges(), filters.plainHttp(), closed, filters.refusesAll());
  }

  /** Whether it takes more than the front end's own rules can do. */
  boolean needsScript() {
    return isStream()
        || !match.isPlain()
        || !(listeners.isEmpty() || listeners.equals(Route.DEFAULT_LISTENERS))
        || backends.size() > 1
        || backends.stream().anyMatch(backend -> needsScript(backend.target().profile()))
        || filters.all().stream().anyMatch(this::needsScript);
  }

  private boolean needsScript(Filter filter) {
    if (filter instanceof Filter.Rewrite rewrite) {
      return rewrite.path() instanceof PathRewrite.Full
          || match.path().kind() == PathType.STRING_PREFIX;
    }
    return !(filter instanceof Filter.SourceRanges
        || filter instanceof Filter.RequireHttps
        || filter instanceof Filter.Hsts
        || filter instanceof Filter.Timeouts);
  }

  private static boolean needsScript(BackendProfile profile) {
    return !profile.requestHeaders().isEmpty()
        || !profile.responseHeaders().isEmpty()
        || profile
            .stickiness()
            .filter(kind -> !kind.equals(new BackendProfile.ByHash(Optional.empty())))
            .isPresent();
  }

  private static List<WeightedTarget> allowed(
      List<WeightedTarget> backends, boolean allowExternalName) {
    return backends.stream()
        .map(
            backend ->
                backend.target() instanceof RouteTarget.External && !allowExternalName
                    ? new WeightedTarget(RouteTarget.UNAVAILABLE, backend.weight())
                    : backend)
        .toList();
  }
}
