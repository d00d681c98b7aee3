package dev.portico.proxy.config;

import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.Filter;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.RequestStep;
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
 * @param checksCase whether the entry's key is in lower case, and the route's own must be compared
 */
record RouteChoice(
    String key,
    RequestMatch match,
    Set<String> listeners,
    RouteFilters filters,
    List<WeightedTarget> backends,
    boolean closed,
    boolean checksCase) {
  /** What the load balancer lets tenants aim it at. */
  record Reach(boolean externalNames, boolean anyUrl) {}

  private static final RequestMatch ANY = RequestMatch.of(PathMatch.FALLBACK);

  static RouteChoice of(Route route, String key, Reach reach, boolean folded) {
    RouteFilters filters = withinReach(route.filters(), route.table().namespace(), reach);
    boolean lostAuth =
        route.filters().find(Filter.ExternalAuth.class).isPresent()
            && filters.find(Filter.ExternalAuth.class).isEmpty();
    return new RouteChoice(
        key,
        route.match(),
        route.listeners(),
        filters,
        allowed(route.backends(), reach.externalNames()),
        route.closedBy().isPresent() || lostAuth,
        folded && route.path().pattern().isEmpty() && key.chars().anyMatch(Character::isLetter));
  }

  private static RouteFilters withinReach(RouteFilters filters, String namespace, Reach reach) {
    return filters.without(
        filter ->
            (!reach.anyUrl()
                    && RouteFilters.sideRequestOf(filter)
                        .filter(request -> !request.staysIn(namespace))
                        .isPresent())
                || (!reach.externalNames()
                    && filter instanceof Filter.Canary canary
                    && canary.target().filter(RouteTarget.External.class::isInstance).isPresent()));
  }

  static RouteChoice of(StreamRoute stream, String key, boolean allowExternalName) {
    return new RouteChoice(
        key,
        ANY,
        Set.of(),
        stream.ranges(),
        allowed(stream.backends(), allowExternalName),
        false,
        false);
  }

  /** The load balancer's default, with the filters of the host that leaves requests to it. */
  static RouteChoice otherwise(Optional<RouteTarget> target, RouteFilters filters) {
    return new RouteChoice(
        "/",
        ANY,
        Set.of(),
        filters,
        target.stream().map(each -> new WeightedTarget(each, 1)).toList(),
        false,
        false);
  }

  boolean isStream() {
    return key.startsWith(RouteAction.STREAM);
  }

  Stream<BackendKey> backendKeys() {
    return Stream.of(
            backends.stream().map(WeightedTarget::target),
            canary().stream(),
            filters.sideRequests().flatMap(request -> request.target().stream()))
        .flatMap(targets -> targets)
        .flatMap(target -> BackendKey.of(target, isStream()).stream());
  }

  Optional<RouteTarget> canary() {
    return filters.find(Filter.Canary.class).flatMap(Filter.Canary::target);
  }

  /** What takes the requests while the backend has no endpoint. */
  Optional<RouteTarget> standby() {
    return filters
        .find(Filter.ErrorPages.class)
        .filter(Filter.ErrorPages::withoutEndpoints)
        .flatMap(pages -> pages.request().target());
  }

  /** Whether it takes every request that has its entry's key. */
  boolean isUnconditional() {
    return match.isPlain() && !checksCase;
  }

  /** Whether the script depends on rules of the front end that an open route passes by. */
  boolean needsAllRules() {
    return isGuarded()
        || filters.rangeLists().findAny().isPresent()
        || filters.find(Filter.RateLimit.class).isPresent()
        || filters.find(Filter.Mirror.class).isPresent()
        || filters.find(Filter.ErrorPages.class).isPresent();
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
    return List.of(
        sourceRanges(),
        filters.plainHttp(),
        closed,
        filters.refusesAll(),
        filters.accessChecks(),
        filters.find(Filter.RateLimit.class),
        needsAllRules());
  }

  /** Whether a step turns some paths away, so that their readings matter within this one route. */
  boolean refusesByPath() {
    return filters.find(Filter.Steps.class).stream()
        .flatMap(steps -> steps.steps().stream())
        .filter(RequestStep::refuses)
        .flatMap(step -> step.when().stream())
        .flatMap(check -> check.value().variables())
        .anyMatch("path"::equals);
  }

  /** Whether it takes more than the front end's own rules can do. */
  boolean needsScript() {
    return isStream()
        || !isUnconditional()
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
        || filter instanceof Filter.BodyLimit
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
