package dev.portico.routing;

import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.net.Cidr;
import dev.portico.problem.Parsed;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What happens to a request on its way to the backend.
 *
 * @param all at most one of each kind
 */
public record RouteFilters(List<Filter> all) {
  /** Never redirected to HTTPS, because the certificate may be waiting for this very request. */
  public static final String ACME_CHALLENGES = "/.well-known/acme-challenge/";

  public static final Duration DEFAULT_RESPONSE_TIMEOUT = Duration.ofSeconds(60);
  public static final Duration DEFAULT_TUNNEL_TIMEOUT = Duration.ofHours(1);
  public static final Duration MAX_TIMEOUT = Duration.ofHours(24);
  public static final int MAX_SOURCE_RANGES = 256;
  public static final int DEFAULT_REDIRECT_CODE = 308;
  public static final List<Integer> REDIRECT_CODES = List.of(301, 302, 303, 307, 308);
  public static final RouteFilters NONE = new RouteFilters(List.of());

  /** Invalid if any is, since dropping it could open a route. */
  public static Parsed<RouteFilters> parse(List<RouteFilter> stored) {
    return Parsed.all(stored, FilterParser::parse)
        .require(
            all -> all.stream().map(Filter::getClass).distinct().count() == all.size(),
            "has two filters of one kind")
        .map(RouteFilters::new);
  }

  /** A rule's filter replaces the table's of the same kind. */
  public RouteFilters overriddenBy(RouteFilters own) {
    return own.all.isEmpty()
        ? this
        : new RouteFilters(
            Stream.concat(
                    all.stream().filter(filter -> own.find(filter.getClass()).isEmpty()),
                    own.all.stream())
                .toList());
  }

  /**
   * Adds a host's filters. Steps, header changes and denied ranges add up; of any other kind, this
   * one's wins.
   */
  RouteFilters within(RouteFilters host) {
    if (host.all.isEmpty()) {
      return this;
    }
    Map<Class<?>, Filter> byKind = new LinkedHashMap<>();
    Stream.concat(host.all.stream(), all.stream())
        .forEach(filter -> byKind.merge(filter.getClass(), filter, RouteFilters::joined));
    return new RouteFilters(List.copyOf(byKind.values()));
  }

  private static Filter joined(Filter outer, Filter inner) {
    if (outer instanceof Filter.Steps first && inner instanceof Filter.Steps second) {
      return new Filter.Steps(
          Stream.concat(first.steps().stream(), second.steps().stream()).distinct().toList());
    }
    if (outer instanceof Filter.DeniedRanges first && inner instanceof Filter.DeniedRanges second) {
      return new Filter.DeniedRanges(
          new Filter.SourceRanges(
              Stream.concat(first.ranges().allow().stream(), second.ranges().allow().stream())
                  .distinct()
                  .toList()));
    }
    if (outer instanceof Filter.SuccessHeaders first
        && inner instanceof Filter.SuccessHeaders second) {
      return new Filter.SuccessHeaders(first.changes().then(second.changes()));
    }
    return outer instanceof Filter.ResponseHeaders first
            && inner instanceof Filter.ResponseHeaders second
        ? new Filter.ResponseHeaders(first.changes().then(second.changes()))
        : inner;
  }

  public RouteFilters without(Predicate<Filter> dropped) {
    return all.stream().noneMatch(dropped)
        ? this
        : new RouteFilters(all.stream().filter(dropped.negate()).toList());
  }

  /** Those that need nothing but a connection's address. */
  RouteFilters ranges() {
    return without(
        filter ->
            !(filter instanceof Filter.SourceRanges || filter instanceof Filter.DeniedRanges));
  }

  /** The filters that keep some clients out and that take a script to check. */
  public List<Filter> accessChecks() {
    return all.stream().filter(RouteFilters::checksAccess).toList();
  }

  private static boolean checksAccess(Filter filter) {
    return filter instanceof Filter.DeniedRanges
        || filter instanceof Filter.BasicAuth
        || filter instanceof Filter.ExternalAuth
        || filter instanceof Filter.SatisfyAny
        || filter instanceof Filter.ClientCertificate
        || (filter instanceof Filter.Steps steps
            && steps.steps().stream().anyMatch(RequestStep::refuses));
  }

  /** Every list of ranges that a client is looked up in. */
  public Stream<Filter.SourceRanges> rangeLists() {
    return Stream.of(
            find(Filter.SourceRanges.class),
            find(Filter.DeniedRanges.class).map(Filter.DeniedRanges::ranges),
            find(Filter.SatisfyAny.class).flatMap(Filter.SatisfyAny::ranges),
            find(Filter.RateLimit.class).flatMap(Filter.RateLimit::exempt))
        .flatMap(Optional::stream);
  }

  public Stream<SideRequest> sideRequests() {
    return all.stream().flatMap(filter -> sideRequestOf(filter).stream());
  }

  public static Optional<SideRequest> sideRequestOf(Filter filter) {
    if (filter instanceof Filter.ExternalAuth auth) {
      return Optional.of(auth.request());
    }
    if (filter instanceof Filter.Mirror mirror) {
      return Optional.of(mirror.request());
    }
    return filter instanceof Filter.ErrorPages pages
        ? Optional.of(pages.request())
        : Optional.empty();
  }

  public <T extends Filter> Optional<T> find(Class<T> kind) {
    for (Filter filter : all) {
      if (kind.isInstance(filter)) {
        return Optional.of(kind.cast(filter));
      }
    }
    return Optional.empty();
  }

  /** Empty allows every client. */
  public List<Cidr> sourceRanges() {
    return find(Filter.SourceRanges.class).map(Filter.SourceRanges::allow).orElse(List.of());
  }

  public PlainHttp plainHttp() {
    return find(Filter.RequireHttps.class)
        .map(https -> https.redirectCode().isPresent() ? PlainHttp.REDIRECT : PlainHttp.REFUSE)
        .orElse(PlainHttp.SERVE);
  }

  /** The status of the redirect to HTTPS, if there is one. */
  public int redirectCode() {
    return find(Filter.RequireHttps.class)
        .flatMap(Filter.RequireHttps::redirectCode)
        .orElse(DEFAULT_REDIRECT_CODE);
  }

  public Optional<Duration> responseTimeout() {
    return find(Filter.Timeouts.class).flatMap(Filter.Timeouts::response);
  }

  public Optional<Duration> tunnelTimeout() {
    return find(Filter.Timeouts.class).flatMap(Filter.Timeouts::tunnel);
  }

  public Optional<PathRewrite> rewrite() {
    return find(Filter.Rewrite.class).map(Filter.Rewrite::path);
  }

  public Optional<UrlPath> rewritePrefix() {
    return rewrite()
        .filter(PathRewrite.Prefix.class::isInstance)
        .map(path -> ((PathRewrite.Prefix) path).replacement());
  }

  /** Whether no backend gets the requests. */
  public boolean answers() {
    return find(Filter.Redirect.class).isPresent() || find(Filter.FixedResponse.class).isPresent();
  }

  /** The step that answers whatever the steps before it have not, if none of those rewrites. */
  public Optional<RequestStep> stepForAll() {
    return find(Filter.Steps.class).stream()
        .flatMap(steps -> steps.steps().stream())
        .filter(step -> !step.changesOnlyHeaders())
        .takeWhile(step -> step.status().isPresent())
        .filter(step -> step.when().isEmpty())
        .findFirst();
  }

  /** Whether a fixed response turns everybody away. */
  public boolean refusesAll() {
    return find(Filter.Redirect.class).isEmpty()
        && find(Filter.FixedResponse.class).filter(Filter.FixedResponse::refuses).isPresent();
  }

  /** Whether its denied ranges hold every address. */
  public boolean deniesAll() {
    return find(Filter.DeniedRanges.class)
        .filter(denied -> Cidr.holdEveryAddress(denied.ranges().allow()))
        .isPresent();
  }

  /**
   * A rule for challenges must reach its backend, whatever the rest of its table answers. It is
   * open to every client, and with a rewrite that would open the rest of its backend too.
   */
  RouteFilters forChallenges() {
    boolean restricted = !sourceRanges().isEmpty() || answers() || !accessChecks().isEmpty();
    return without(
        filter ->
            filter instanceof Filter.Redirect
                || filter instanceof Filter.FixedResponse
                || filter instanceof Filter.Steps
                || checksAccess(filter)
                || (restricted && filter instanceof Filter.Rewrite));
  }
}
