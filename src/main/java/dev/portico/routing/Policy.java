package dev.portico.routing;

import dev.portico.api.RouteTableSpec.Options;
import dev.portico.api.RouteTableSpec.PlainHttp;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What happens to a request on its way to the target.
 *
 * @param sourceRanges empty allows every client; otherwise the others get 403
 * @param plainHttp a refusal is a 403
 */
public record Policy(
    List<Cidr> sourceRanges,
    PlainHttp plainHttp,
    int redirectCode,
    Optional<Duration> responseTimeout,
    Optional<Duration> tunnelTimeout,
    Optional<UrlPath> rewritePrefix) {

  /** Never redirected to HTTPS, because the certificate may be waiting for this very request. */
  public static final String ACME_CHALLENGES = "/.well-known/acme-challenge/";

  public static final Duration DEFAULT_RESPONSE_TIMEOUT = Duration.ofSeconds(60);
  public static final Duration DEFAULT_TUNNEL_TIMEOUT = Duration.ofHours(1);
  public static final Duration MAX_TIMEOUT = Duration.ofHours(24);
  public static final int MAX_SOURCE_RANGES = 256;

  public static final int DEFAULT_REDIRECT_CODE = 308;
  public static final List<Integer> REDIRECT_CODES = List.of(301, 302, 303, 307, 308);
  public static final Policy NONE =
      new Policy(
          List.of(),
          PlainHttp.SERVE,
          DEFAULT_REDIRECT_CODE,
          Optional.empty(),
          Optional.empty(),
          Optional.empty());

  /** Empty if the options are malformed, since dropping part of them could open a route. */
  static Optional<Policy> of(Options options) {
    List<Cidr> ranges =
        options.sourceRanges().stream()
            .flatMap(text -> Cidr.parse(text).ifValid().stream())
            .toList();
    Optional<String> rewriteText = Optional.ofNullable(options.rewritePrefix());
    Optional<UrlPath> rewrite = rewriteText.flatMap(text -> UrlPath.parse(text).ifValid());
    if (ranges.size() != options.sourceRanges().size()
        || ranges.size() > MAX_SOURCE_RANGES
        || rewrite.isPresent() != rewriteText.isPresent()) {
      return Optional.empty();
    }
    return Optional.of(
        new Policy(
            ranges,
            options.plainHttp(),
            Optional.ofNullable(options.redirectCode())
                .filter(REDIRECT_CODES::contains)
                .orElse(DEFAULT_REDIRECT_CODE),
            timeout(options.responseTimeoutMillis()),
            timeout(options.tunnelTimeoutMillis()),
            rewrite));
  }

  Policy withoutRedirect() {
    return plainHttp == PlainHttp.REDIRECT
        ? new Policy(
            sourceRanges,
            PlainHttp.SERVE,
            redirectCode,
            responseTimeout,
            tunnelTimeout,
            rewritePrefix)
        : this;
  }

  private static Optional<Duration> timeout(@Nullable Integer millis) {
    return Optional.ofNullable(millis)
        .filter(value -> value > 0 && value <= MAX_TIMEOUT.toMillis())
        .map(Duration::ofMillis);
  }
}
