package dev.portico.routing;

import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.net.Cidr;
import dev.portico.problem.Parsed;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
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

  public <T extends Filter> Optional<T> find(Class<T> kind) {
    return all.stream().filter(kind::isInstance).map(kind::cast).findFirst();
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

  /** Whether a fixed response turns everybody away. */
  public boolean refusesAll() {
    return find(Filter.Redirect.class).isEmpty()
        && find(Filter.FixedResponse.class).filter(Filter.FixedResponse::refuses).isPresent();
  }

  /**
   * A rule for challenges must reach its backend, whatever the rest of its table answers. It is
   * open to every client, and with a rewrite that would open the rest of its backend too.
   */
  RouteFilters forChallenges() {
    boolean restricted = !sourceRanges().isEmpty() || answers();
    return new RouteFilters(
        all.stream()
            .filter(
                filter ->
                    !(filter instanceof Filter.Redirect
                        || filter instanceof Filter.FixedResponse
                        || (restricted && filter instanceof Filter.Rewrite)))
            .toList());
  }
}
