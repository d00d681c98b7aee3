package dev.portico.routing;

import dev.portico.api.Listener;
import dev.portico.api.PathType;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.problem.ObjectKey;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One match of one rule, with the RouteTable that it came from.
 *
 * @param origin the field of the table's source that asked for it; empty if that is not known
 * @param listeners the names of those whose requests it takes
 * @param backends never empty, and each weight is positive
 * @param closedBy the table whose settings make it answer 503; a missing backend is no such setting
 * @param yields whether any other rule for the same paths wins, whatever its age
 */
public record Route(
    ObjectKey table,
    String origin,
    Host host,
    Set<String> listeners,
    RequestMatch match,
    RouteFilters filters,
    List<WeightedTarget> backends,
    Optional<ObjectKey> closedBy,
    boolean yields,
    Optional<RouteRule.Role> role) {
  public static final Set<String> DEFAULT_LISTENERS = Set.of(Listener.HTTP, Listener.HTTPS);

  /** Whether it was parsed from this match. */
  public boolean isFrom(RouteMatch stored) {
    return stored.host().equals(host.name())
        && RequestMatch.parse(stored)
            .ifValid()
            .or(() -> Optional.of(RequestMatch.inPlaceOf(stored)))
            .filter(own -> own.equals(match) || amongPatterns(own).equals(match))
            .isPresent();
  }

  /** What its match becomes on a host with patternPaths. */
  RequestMatch amongPatterns(RequestMatch own) {
    return has(RouteRule.Role.AHEAD_OF_PATTERNS)
        ? PatternPaths.ahead(own)
        : PatternPaths.convert(own);
  }

  public PathMatch path() {
    return match.path();
  }

  /** The backend that gets most of the requests. */
  public RouteTarget mainTarget() {
    return Collections.max(backends, Comparator.comparingInt(WeightedTarget::weight)).target();
  }

  /** The path that a backend gets. Empty where the request is refused with 400. */
  public Optional<String> forwardedPath(RequestPath sent) {
    return filters
        .rewrite()
        .filter(
            rewrite -> rewrite instanceof PathRewrite.Full || path().kind() != PathType.FALLBACK)
        .map(rewrite -> rewrite.apply(path(), sent.normalized()))
        .orElse(Optional.of(sent.forwarded()));
  }

  /** The path is one reading of the request's own. */
  boolean matches(HttpRequest request, String requestPath) {
    return listeners.contains(request.listener()) && match.matches(request, requestPath);
  }

  /** Its protections stay, so that those whom they turn away learn nothing new. */
  Route close(ObjectKey cause) {
    RouteFilters protections =
        new RouteFilters(
            filters.all().stream()
                .filter(
                    filter ->
                        filter instanceof Filter.SourceRanges
                            || filter instanceof Filter.RequireHttps
                            || filter instanceof Filter.Hsts)
                .toList());
    return new Route(
        table,
        origin,
        host,
        listeners,
        match,
        protections,
        WeightedTarget.UNAVAILABLE,
        closedBy.or(() -> Optional.of(cause)),
        yields,
        role);
  }

  public Route with(RouteFilters other) {
    return other.equals(filters)
        ? this
        : new Route(table, origin, host, listeners, match, other, backends, closedBy, yields, role);
  }

  public Route at(Host otherHost, RequestMatch otherMatch) {
    return new Route(
        table, origin, otherHost, listeners, otherMatch, filters, backends, closedBy, yields, role);
  }

  boolean has(RouteRule.Role wanted) {
    return role.equals(Optional.of(wanted));
  }
}
