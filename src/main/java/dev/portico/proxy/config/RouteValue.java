package dev.portico.proxy.config;

import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.routing.Filter;
import dev.portico.routing.Host;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.WeightedTarget;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The values of the route map, in the fields that {@link RequestRules} and route.lua read. No field
 * holds a bar.
 *
 * <pre>
 * plain|backend|service
 * policy|backend|service|plain HTTP|ranges|response timeout|tunnel timeout|rewrite from|rewrite to
 *   |challenge|guarded host|gRPC backend|HSTS|scheme of an HTTP/2 backend|body limit
 *   |whether a redirect drops the final slash
 * </pre>
 *
 * <p>One that begins with "rules" has the id of a set of rules in place of the service. Its backend
 * answers 503, unless the script puts another value in its place.
 */
final class RouteValue {
  private static final String NONE = "-";

  private final Function<BackendKey, List<String>> backendNames;

  RouteValue(Function<BackendKey, List<String>> backendNames) {
    this.backendNames = backendNames;
  }

  /**
   * "rulesopen" has no protection to check, so the script runs before most of the front end's
   * rules.
   */
  static String ofRules(String id, RouteAction action) {
    if (action.guardedHost().isEmpty()
        && action.choices().stream().noneMatch(RouteChoice::needsAllRules)) {
      return String.join("|", "rulesopen", BackendAssignments.CLOSED, id);
    }
    boolean restricted =
        action.foldedHost().isPresent()
            || action.choices().stream()
                .anyMatch(choice -> choice.filters().rangeLists().findAny().isPresent());
    return String.join(
        "|",
        "rules",
        BackendAssignments.CLOSED,
        id,
        PlainHttp.SERVE.name(),
        restricted ? "any" : NONE,
        NONE,
        NONE,
        NONE,
        NONE,
        NONE,
        action.guardedHost().map(Host::name).orElse(NONE));
  }

  /** Everything about a route that needs no script. */
  String whole(RouteChoice choice, Optional<Host> guardedHost) {
    Optional<String> rewritten =
        choice
            .filters()
            .rewritePrefix()
            .filter(unused -> choice.match().path().kind() != PathType.FALLBACK)
            .map(prefix -> choice.match().path().replacePrefix(matched(choice), prefix));
    return value(choice, choice.backends().stream().findFirst(), true, rewritten, guardedHost);
  }

  /** For a request that the script finds refused: the front end's rules then answer it. */
  String guard(RouteChoice choice) {
    return value(
        choice,
        Optional.of(WeightedTarget.UNAVAILABLE.get(0)),
        true,
        Optional.empty(),
        Optional.empty());
  }

  /** For a request that the script has admitted, and given to this backend. Empty answers 404. */
  String admitted(RouteChoice choice, Optional<WeightedTarget> backend) {
    return value(choice, backend, false, Optional.empty(), Optional.empty());
  }

  private String value(
      RouteChoice choice,
      Optional<WeightedTarget> weighted,
      boolean guarding,
      Optional<String> rewritten,
      Optional<Host> guardedHost) {
    RouteTarget target = weighted.map(WeightedTarget::target).orElse(RouteTarget.UNAVAILABLE);
    Optional<BackendKey> key = BackendKey.of(target, choice.isStream());
    List<String> backends =
        key.map(backendNames)
            .orElse(
                List.of(
                    weighted.isEmpty()
                        ? BackendAssignments.NOT_FOUND
                        : BackendAssignments.UNAVAILABLE));
    String start =
        (choice.closed() ? BackendAssignments.CLOSED : backends.get(0))
            + "|"
            + RouteTarget.label(target);
    RouteFilters filters = choice.filters();
    Optional<Duration> timeout = target.profile().timeout();
    Optional<Duration> response = timeout.or(filters::responseTimeout);
    // On GKE a long timeout is how WebSockets are kept open.
    Optional<Duration> tunnel =
        filters
            .tunnelTimeout()
            .or(
                () ->
                    timeout.filter(
                        time -> time.compareTo(RouteFilters.DEFAULT_TUNNEL_TIMEOUT) > 0));
    Optional<String> hsts =
        filters.find(Filter.Hsts.class).map(each -> each.header().replace(" ", "%20"));
    Optional<String> scheme = key.flatMap(RouteValue::http2Scheme);
    Optional<String> bodyLimit =
        filters.find(Filter.BodyLimit.class).map(limit -> Long.toString(limit.bytes()));
    RouteFilters protections = guarding ? filters : RouteFilters.NONE;
    if (protections.sourceRanges().isEmpty()
        && protections.plainHttp() == PlainHttp.SERVE
        && Stream.of(response, tunnel, rewritten, guardedHost, hsts, scheme, bodyLimit)
            .allMatch(Optional::isEmpty)) {
      return "plain|" + start;
    }
    return String.join(
        "|",
        "policy",
        start,
        protections.plainHttp() == PlainHttp.REDIRECT
            ? Integer.toString(protections.redirectCode())
            : protections.plainHttp().name(),
        protections.find(Filter.SourceRanges.class).map(Filter.SourceRanges::id).orElse(NONE),
        Long.toString(response.orElse(RouteFilters.DEFAULT_RESPONSE_TIMEOUT).toMillis()),
        Long.toString(tunnel.orElse(RouteFilters.DEFAULT_TUNNEL_TIMEOUT).toMillis()),
        rewritten.map(unused -> matched(choice)).orElse(NONE),
        rewritten.orElse(NONE),
        choice.match().isChallenge() ? "challenge" : NONE,
        guardedHost.map(Host::name).orElse(NONE),
        backends.stream().skip(1).findFirst().orElse(NONE),
        hsts.orElse(NONE),
        scheme.orElse(NONE),
        bodyLimit.orElse(NONE),
        protections
                .find(Filter.RequireHttps.class)
                .filter(Filter.RequireHttps::dropSlash)
                .isPresent()
            ? "slash"
            : NONE);
  }

  /** The backend for a side request. */
  String backendOf(RouteTarget target) {
    return BackendKey.of(target, false)
        .map(key -> backendNames.apply(key).get(0))
        .orElse(BackendAssignments.UNAVAILABLE);
  }

  private static String matched(RouteChoice choice) {
    return choice.key().replace(RouteAction.END, "");
  }

  private static Optional<String> http2Scheme(BackendKey key) {
    return switch (key.protocol()) {
      case H2C -> Optional.of("http");
      case H2 -> Optional.of("https");
      case HTTP, HTTPS, FCGI -> Optional.empty();
    };
  }
}
