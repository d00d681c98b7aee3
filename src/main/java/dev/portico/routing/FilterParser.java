package dev.portico.routing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.RouteFilter;
import dev.portico.net.Cidr;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses a stored filter into restricted types. The operator does so, and each reader again. */
public final class FilterParser {
  public static final int MAX_BODY_LENGTH = 4096;
  public static final int MAX_CORS_ITEMS = 64;

  private static final Pattern ORIGIN =
      Pattern.compile("\\*|null|[a-z][-a-z0-9]{0,31}://(\\*\\.)?[-a-z0-9.]{1,253}(:\\d{1,5})?");
  private static final Pattern SUFFIX = Pattern.compile("[?#][-\\w.~!$&'()*+,;=:@/?#%]{0,1024}");
  private static final Pattern CONTENT_TYPE =
      Pattern.compile("[-\\w.+]{1,64}/[-\\w.+]{1,64}(;[ -~]{1,128})?");

  private FilterParser() {}

  /** A fault completes a sentence about the setting. */
  public static Parsed<Filter> parse(RouteFilter stored) {
    List<Parsed<Filter>> members =
        Stream.of(
                member(
                    stored.sourceRanges(),
                    allowed -> ranges(allowed.allow()).map(ranges -> ranges)),
                member(stored.requireHttps(), FilterParser::requireHttps),
                member(stored.hsts(), FilterParser::hsts),
                member(stored.timeouts(), FilterParser::timeouts),
                member(stored.cors(), FilterParser::cors),
                member(stored.redirect(), FilterParser::redirect),
                member(stored.fixedResponse(), FilterParser::fixedResponse),
                member(stored.rewrite(), path -> PathRewrite.parse(path).map(Filter.Rewrite::new)),
                member(
                    stored.requestHeaders(),
                    changes -> HeaderChanges.parse(changes).map(Filter.RequestHeaders::new)),
                member(
                    stored.responseHeaders(),
                    changes -> HeaderChanges.parse(changes).map(Filter.ResponseHeaders::new)),
                member(
                    stored.successHeaders(),
                    changes -> HeaderChanges.parse(changes).map(Filter.SuccessHeaders::new)),
                member(
                    stored.deniedRanges(),
                    denied -> ranges(denied.deny()).map(Filter.DeniedRanges::new)),
                member(stored.basicAuth(), AccessFilterParser::basicAuth),
                member(stored.externalAuth(), AccessFilterParser::externalAuth),
                member(
                    stored.satisfyAny(),
                    any -> rangesIfAny(any.ranges()).map(Filter.SatisfyAny::new)),
                member(stored.clientCertificate(), AccessFilterParser::clientCertificate),
                member(stored.rateLimit(), AccessFilterParser::rateLimit),
                member(
                    stored.bodyLimit(),
                    limit ->
                        checked(limit.bytes(), bytes -> bytes > 0, "is not positive")
                            .map(Filter.BodyLimit::new)),
                member(stored.steps(), ForwardingFilterParser::steps),
                member(stored.canary(), ForwardingFilterParser::canary),
                member(
                    stored.mirror(),
                    mirror ->
                        SideRequest.parse(mirror.request())
                            .map(request -> new Filter.Mirror(request, mirror.body()))),
                member(stored.errorPages(), ForwardingFilterParser::errorPages),
                member(stored.sessionCookie(), ForwardingFilterParser::sessionCookie),
                member(stored.hash(), hash -> Template.parse(hash.key()).map(Filter.Hash::new)),
                member(stored.fastCgi(), ForwardingFilterParser::fastCgi))
            .flatMap(Optional::stream)
            .toList();
    return members.size() == 1
        ? members.get(0)
        : new Parsed.Invalid<>("is of a kind that this version does not know");
  }

  private static <S> Optional<Parsed<Filter>> member(
      @Nullable S stored, Function<S, Parsed<Filter>> parser) {
    return Optional.ofNullable(stored).map(parser);
  }

  static Parsed<Optional<Filter.SourceRanges>> rangesIfAny(List<String> stored) {
    return Parsed.optional(stored.isEmpty() ? null : stored, FilterParser::ranges);
  }

  static Parsed<String> contentType(@Nullable String stored) {
    return checked(
        requireNonNullElse(stored, "text/plain"),
        CONTENT_TYPE.asMatchPredicate(),
        "has no valid content type");
  }

  private static Parsed<Filter.SourceRanges> ranges(List<String> stored) {
    return Parsed.all(stored, Cidr::parse)
        .require(
            ranges -> !ranges.isEmpty() && ranges.size() <= RouteFilters.MAX_SOURCE_RANGES,
            "does not hold 1 to " + RouteFilters.MAX_SOURCE_RANGES + " ranges")
        .map(Filter.SourceRanges::new);
  }

  private static Parsed<Filter> requireHttps(RouteFilter.RequireHttps stored) {
    int code =
        Optional.ofNullable(stored.redirectCode())
            .filter(RouteFilters.REDIRECT_CODES::contains)
            .orElse(RouteFilters.DEFAULT_REDIRECT_CODE);
    return new Parsed.Valid<>(
        new Filter.RequireHttps(
            Optional.of(code).filter(unused -> stored.redirect()),
            Boolean.TRUE.equals(stored.onlyWithTls()),
            Boolean.TRUE.equals(stored.dropSlash())));
  }

  private static Parsed<Integer> redirectCode(int code) {
    return checked(
        code,
        RouteFilters.REDIRECT_CODES::contains,
        "is not one of the statuses " + RouteFilters.REDIRECT_CODES);
  }

  private static Parsed<Filter> hsts(RouteFilter.Hsts stored) {
    return checked(stored.maxAgeSeconds(), seconds -> seconds >= 0, "has a negative age")
        .map(seconds -> new Filter.Hsts(seconds, stored.includeSubdomains(), stored.preload()));
  }

  /** One that is out of range leaves the default in force, since it protects nothing. */
  private static Parsed<Filter> timeouts(RouteFilter.Timeouts stored) {
    return new Parsed.Valid<>(
        new Filter.Timeouts(timeout(stored.responseMillis()), timeout(stored.tunnelMillis())));
  }

  private static Optional<Duration> timeout(@Nullable Integer millis) {
    return Optional.ofNullable(millis)
        .filter(value -> value > 0 && value <= RouteFilters.MAX_TIMEOUT.toMillis())
        .map(Duration::ofMillis);
  }

  private static Parsed<Filter> cors(RouteFilter.Cors stored) {
    List<String> names =
        Stream.of(stored.allowMethods(), stored.allowHeaders(), stored.exposeHeaders())
            .flatMap(List::stream)
            .toList();
    return Parsed.all(
            names,
            name ->
                checked(
                    name,
                    RequestCondition.Part.HEADER::isName,
                    "holds "
                        + ObjectField.quote(name)
                        + ", which is not a method or a header's name"))
        .require(
            all -> String.join(", ", all).length() <= CustomHeader.MAX_HAPROXY_LENGTH,
            "has more than "
                + CustomHeader.MAX_HAPROXY_LENGTH
                + " characters of methods and headers")
        .flatMap(
            unused ->
                Parsed.all(
                    stored.allowOrigins(),
                    origin ->
                        checked(
                            origin.toLowerCase(Locale.ROOT),
                            ORIGIN.asMatchPredicate(),
                            "holds "
                                + ObjectField.quote(origin)
                                + ", which is not an origin such as https://app.example.com")))
        .require(
            origins -> !origins.isEmpty() && origins.size() <= MAX_CORS_ITEMS,
            "does not hold 1 to " + MAX_CORS_ITEMS + " origins")
        .map(
            origins ->
                new Filter.Cors(
                    origins,
                    stored.allowMethods(),
                    stored.allowHeaders(),
                    stored.exposeHeaders(),
                    stored.allowCredentials(),
                    Math.max(0, stored.maxAgeSeconds()),
                    Boolean.TRUE.equals(stored.eager())));
  }

  private static Parsed<Filter> redirect(RouteFilter.Redirect stored) {
    Optional<String> scheme = Optional.ofNullable(stored.scheme());
    Optional<Integer> port = Optional.ofNullable(stored.port());
    Optional<String> suffix = Optional.ofNullable(stored.suffix());
    return redirectCode(stored.code())
        .require(
            unused -> scheme.stream().allMatch(List.of("http", "https")::contains),
            "has another scheme than http or https")
        .require(
            unused -> port.stream().allMatch(number -> number >= 1 && number <= 65535),
            "has no valid port")
        .require(
            unused -> suffix.stream().allMatch(SUFFIX.asMatchPredicate()),
            "has a query that is too long, or not percent-encoded")
        .flatMap(unused -> Parsed.optional(stored.host(), FilterParser::exactHost))
        .flatMap(
            host ->
                Parsed.optional(stored.path(), PathRewrite::parse)
                    .map(
                        path ->
                            new Filter.Redirect(
                                stored.code(),
                                scheme,
                                host,
                                port,
                                path,
                                suffix.or(
                                    () -> Optional.of("").filter(none -> stored.dropQuery())))));
  }

  static Parsed<Host> exactHost(String text) {
    return Host.parse(text)
        .require(host -> !host.isAny() && !host.isWildcard(), "has a wildcard for a host");
  }

  private static Parsed<Filter> fixedResponse(RouteFilter.FixedResponse stored) {
    String body = requireNonNullElse(stored.body(), "");
    return contentType(stored.contentType())
        .require(
            unused -> stored.status() >= 200 && stored.status() <= 599,
            "has no status from 200 to 599")
        .require(
            unused -> body.getBytes(UTF_8).length <= MAX_BODY_LENGTH,
            "has a body of more than " + MAX_BODY_LENGTH + " bytes")
        .require(
            unused -> body.isEmpty() || !List.of(204, 205, 304).contains(stored.status()),
            "has a body, which its status does not allow")
        .map(type -> new Filter.FixedResponse(stored.status(), type, body));
  }

  static <T> Parsed<T> checked(T value, Predicate<T> test, String fault) {
    return new Parsed.Valid<>(value).require(test, fault);
  }
}
