package dev.portico.routing;

import static java.util.Objects.requireNonNull;

import dev.portico.api.BackendSettings;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A part of the route model that a provider may lack, and what it costs a rule to go without. */
public enum Feature {
  METHOD_MATCH("match a method", Lack.OTHER_REQUESTS),
  HEADER_MATCH("match a header", Lack.OTHER_REQUESTS),
  QUERY_MATCH("match a query parameter", Lack.OTHER_REQUESTS),
  COOKIE_MATCH("match a cookie", Lack.OTHER_REQUESTS),
  VALUE_PATTERN("match a value by a pattern", Lack.OTHER_REQUESTS),
  PATH_PATTERN("match a path by a pattern", Lack.OTHER_REQUESTS),
  LONG_VALUE_PATTERN("match a value by a pattern of over 250 characters", Lack.OTHER_REQUESTS),
  LONG_PATH_PATTERN("match a path by a pattern of over 250 characters", Lack.OTHER_REQUESTS),
  ENCODED_QUERY("match a query parameter that clients may percent-encode", Lack.OTHER_REQUESTS),
  STRING_PREFIX("match a part of a path's segment", Lack.OTHER_REQUESTS),
  PRIORITY("rank a match ahead of a longer path", Lack.OTHER_REQUESTS),
  SOURCE_RANGES("restrict clients by address", Lack.UNPROTECTED),
  REQUIRE_HTTPS("turn plain HTTP away", Lack.UNPROTECTED),
  BACKEND_TLS("verify a backend's certificate", Lack.UNPROTECTED),
  DENIED_RANGES("turn clients away by address", Lack.UNPROTECTED),
  BASIC_AUTH("ask for a password", Lack.UNPROTECTED),
  EXTERNAL_AUTH("ask a service who may enter", Lack.UNPROTECTED),
  CLIENT_CERTIFICATE("ask for a client's certificate", Lack.UNPROTECTED),
  BACKEND_KEY_PAIR("present a certificate to a backend", Lack.UNPROTECTED),
  REFUSING_STEPS("turn requests away by a condition", Lack.UNPROTECTED),
  STEPS("answer or rewrite with variables or conditions", Lack.MISROUTED),
  CANARY("give a canary some requests", Lack.MISROUTED),
  ALIASES("serve a host under further names", Lack.MISROUTED),
  FAST_CGI("speak FastCGI", Lack.MISROUTED),
  WEIGHTS("divide requests among backends", Lack.MISROUTED),
  REDIRECT("answer with a redirect", Lack.MISROUTED),
  REDIRECT_TO_HTTP("redirect to plain HTTP", Lack.MISROUTED),
  REDIRECT_PORT("redirect to another port", Lack.MISROUTED),
  REDIRECT_SUFFIX("give a redirect a query or fragment", Lack.MISROUTED),
  REDIRECT_GROUPS("put a pattern's groups in a redirect", Lack.MISROUTED),
  FIXED_RESPONSE("answer with a fixed response", Lack.MISROUTED),
  PREFIX_REWRITE("replace a path's prefix", Lack.MISROUTED),
  FULL_REWRITE("replace a whole path", Lack.MISROUTED),
  REWRITE_GROUPS("put a pattern's groups in a new path", Lack.MISROUTED),
  REQUEST_HEADERS("change a request's headers", Lack.MISROUTED),
  REQUEST_HEADER_VARIABLES("put a variable in a request's header", Lack.MISROUTED),
  SPECIAL_REQUEST_HEADERS(
      "change Host or a reserved header of a request, or write one twice or empty", Lack.MISROUTED),
  STREAMS("pass connections on", Lack.MISROUTED),
  RESPONSE_HEADERS("change a response's headers", Lack.HARMLESS),
  RESPONSE_HEADER_VARIABLES("put a variable in a response's header", Lack.HARMLESS),
  SPECIAL_RESPONSE_HEADERS(
      "change a reserved header of a response, or write one twice or empty", Lack.HARMLESS),
  SUCCESS_HEADERS("change the headers of some responses only", Lack.HARMLESS),
  RATE_LIMIT("limit a client's requests", Lack.HARMLESS),
  BODY_LIMIT("limit the size of a request's body", Lack.HARMLESS),
  MIRROR("mirror requests", Lack.HARMLESS),
  ERROR_PAGES("fetch error pages", Lack.HARMLESS),
  SESSION_COOKIE("choose the session cookie's name or attributes", Lack.HARMLESS),
  CONNECTION("choose the address or server name for a backend", Lack.HARMLESS),
  HSTS("set HSTS", Lack.HARMLESS),
  CORS("answer for CORS", Lack.HARMLESS),
  CORS_WILDCARD("allow origins by a wildcard in their host", Lack.HARMLESS),
  RESPONSE_TIMEOUT("set a response timeout", Lack.HARMLESS),
  TUNNEL_TIMEOUT("give WebSockets a timeout of their own", Lack.HARMLESS),
  HASH_KEY("keep clients with an endpoint by a header, cookie or parameter", Lack.HARMLESS);

  /** What a rule would do without the feature. */
  public enum Lack {
    /** It would take requests that are not its own. So it is closed, and gives way to any other. */
    OTHER_REQUESTS,
    /** It would let in those whom it should not. So it is closed, unless the class waives that. */
    UNPROTECTED,
    /** Its requests would go to the wrong place, or in the wrong form. So it is closed. */
    MISROUTED,
    /** It is served without, and a warning says so. */
    HARMLESS
  }

  private static final int SHORT_PATTERN = 250;
  private static final Pattern UNRESERVED = Pattern.compile("[-\\w.~]*");

  /** Google Cloud keeps these to itself. */
  private static final Pattern RESERVED_HEADER =
      Pattern.compile("(?i)host|authority|x-user-ip|cdn-loop|x-(google|goog-|gfe|amz-).*");

  /** The filters that are one feature, whatever they hold. */
  private static final Map<Class<?>, Feature> BY_KIND =
      Map.ofEntries(
          Map.entry(Filter.SourceRanges.class, SOURCE_RANGES),
          Map.entry(Filter.RequireHttps.class, REQUIRE_HTTPS),
          Map.entry(Filter.Hsts.class, HSTS),
          Map.entry(Filter.FixedResponse.class, FIXED_RESPONSE),
          Map.entry(Filter.SuccessHeaders.class, SUCCESS_HEADERS),
          Map.entry(Filter.DeniedRanges.class, DENIED_RANGES),
          Map.entry(Filter.BasicAuth.class, BASIC_AUTH),
          Map.entry(Filter.ExternalAuth.class, EXTERNAL_AUTH),
          Map.entry(Filter.SatisfyAny.class, SOURCE_RANGES),
          Map.entry(Filter.ClientCertificate.class, CLIENT_CERTIFICATE),
          Map.entry(Filter.RateLimit.class, RATE_LIMIT),
          Map.entry(Filter.BodyLimit.class, BODY_LIMIT),
          Map.entry(Filter.Canary.class, CANARY),
          Map.entry(Filter.Mirror.class, MIRROR),
          Map.entry(Filter.ErrorPages.class, ERROR_PAGES),
          Map.entry(Filter.SessionCookie.class, SESSION_COOKIE),
          Map.entry(Filter.Hash.class, HASH_KEY),
          Map.entry(Filter.FastCgi.class, FAST_CGI));

  private final String ability;
  private final Lack lack;

  Feature(String ability, Lack lack) {
    this.ability = ability;
    this.lack = lack;
  }

  /** Follows "cannot". */
  public String ability() {
    return ability;
  }

  public Lack lack() {
    return lack;
  }

  public static Stream<Feature> of(RouteMatch match) {
    Stream<Feature> conditions =
        match.conditions().stream()
            .flatMap(
                each ->
                    Stream.of(
                        when(each.method() != null, METHOD_MATCH),
                        when(each.header() != null, HEADER_MATCH),
                        when(each.query() != null, QUERY_MATCH),
                        when(each.cookie() != null, COOKIE_MATCH),
                        when(
                            Stream.of(each.header(), each.query(), each.cookie())
                                .anyMatch(value -> value != null && value.pattern() != null),
                            VALUE_PATTERN)))
            .flatMap(Optional::stream);
    return Stream.concat(
            Stream.of(
                    when(match.pathType() == PathType.PATTERN, PATH_PATTERN),
                    when(match.pathType() == PathType.STRING_PREFIX, STRING_PREFIX),
                    when(match.priority() != null, PRIORITY))
                .flatMap(Optional::stream),
            Stream.concat(
                conditions, RequestMatch.parse(match).ifValid().stream().flatMap(Feature::of)))
        .distinct();
  }

  public static Stream<Feature> of(RouteFilter filter) {
    RouteFilter.PathChange rewrite = filter.rewrite();
    RouteFilter.Timeouts timeouts = filter.timeouts();
    Stream<Feature> kinds =
        Stream.of(
                when(filter.sourceRanges() != null, SOURCE_RANGES),
                when(filter.requireHttps() != null, REQUIRE_HTTPS),
                when(filter.hsts() != null, HSTS),
                when(timeouts != null && timeouts.responseMillis() != null, RESPONSE_TIMEOUT),
                when(timeouts != null && timeouts.tunnelMillis() != null, TUNNEL_TIMEOUT),
                when(filter.cors() != null, CORS),
                when(filter.redirect() != null, REDIRECT),
                when(filter.fixedResponse() != null, FIXED_RESPONSE),
                when(rewrite != null && rewrite.prefix() != null, PREFIX_REWRITE),
                when(rewrite != null && rewrite.full() != null, FULL_REWRITE),
                when(filter.requestHeaders() != null, REQUEST_HEADERS),
                when(filter.responseHeaders() != null, RESPONSE_HEADERS))
            .flatMap(Optional::stream);
    return Stream.concat(kinds, FilterParser.parse(filter).ifValid().stream().flatMap(Feature::of))
        .distinct();
  }

  public static Stream<Feature> of(BackendSettings settings) {
    BackendSettings.Affinity affinity = settings.traffic().affinity();
    BackendSettings.Connection connection = settings.connection();
    return Stream.of(
            when(settings.tls() != null, BACKEND_TLS),
            when(connection != null && connection.keyPair() != null, BACKEND_KEY_PAIR),
            when(connection != null && connection.keyPair() == null, CONNECTION),
            when(affinity != null && affinity.hashKey() != null, HASH_KEY))
        .flatMap(Optional::stream);
  }

  /** For a provider that must judge a table which was fitted to another. */
  public static Stream<Feature> of(Route route) {
    return Stream.of(
            of(route.match()),
            route.filters().all().stream().flatMap(Feature::of),
            when(route.backends().size() > 1, WEIGHTS).stream())
        .flatMap(features -> features);
  }

  private static Stream<Feature> of(RequestMatch match) {
    return Stream.of(
            of(match.path()),
            match.conditions().stream().flatMap(Feature::of),
            when(match.priority() != 0, PRIORITY).stream())
        .flatMap(features -> features);
  }

  public static Stream<Feature> of(PathMatch path) {
    return Stream.of(
            when(path.kind() == PathType.STRING_PREFIX, STRING_PREFIX),
            when(path.pattern().isPresent(), PATH_PATTERN),
            when(isLong(path.pattern()), LONG_PATH_PATTERN))
        .flatMap(Optional::stream);
  }

  public static Stream<Feature> of(RequestCondition condition) {
    Feature part =
        switch (condition.part()) {
          case METHOD -> METHOD_MATCH;
          case HEADER -> HEADER_MATCH;
          case QUERY -> QUERY_MATCH;
          case COOKIE -> COOKIE_MATCH;
        };
    String text = condition.name() + condition.value().orElse("");
    return Stream.of(
            Optional.of(part),
            when(condition.pattern().isPresent(), VALUE_PATTERN),
            when(isLong(condition.pattern()), LONG_VALUE_PATTERN),
            when(part == QUERY_MATCH && !UNRESERVED.matcher(text).matches(), ENCODED_QUERY))
        .flatMap(Optional::stream);
  }

  public static Stream<Feature> of(Filter filter) {
    if (filter instanceof Filter.Redirect redirect) {
      return of(redirect);
    }
    if (filter instanceof Filter.RequestHeaders request) {
      return of(
          request.changes(), REQUEST_HEADERS, REQUEST_HEADER_VARIABLES, SPECIAL_REQUEST_HEADERS);
    }
    if (filter instanceof Filter.ResponseHeaders response) {
      return of(
          response.changes(),
          RESPONSE_HEADERS,
          RESPONSE_HEADER_VARIABLES,
          SPECIAL_RESPONSE_HEADERS);
    }
    if (filter instanceof Filter.Rewrite rewrite) {
      return Stream.concat(
          Stream.of(rewrite.path() instanceof PathRewrite.Full ? FULL_REWRITE : PREFIX_REWRITE),
          when(hasGroups(rewrite.path()), REWRITE_GROUPS).stream());
    }
    if (filter instanceof Filter.Timeouts timeouts) {
      return Stream.concat(
          when(timeouts.response().isPresent(), RESPONSE_TIMEOUT).stream(),
          when(timeouts.tunnel().isPresent(), TUNNEL_TIMEOUT).stream());
    }
    if (filter instanceof Filter.Cors cors) {
      boolean wildcard = cors.origins().stream().anyMatch(origin -> origin.contains("*."));
      return Stream.concat(Stream.of(CORS), when(wildcard, CORS_WILDCARD).stream());
    }
    if (filter instanceof Filter.Steps steps) {
      return Stream.of(
          steps.steps().stream().anyMatch(RequestStep::refuses) ? REFUSING_STEPS : STEPS);
    }
    return Stream.of(requireNonNull(BY_KIND.get(filter.getClass())));
  }

  private static Stream<Feature> of(Filter.Redirect redirect) {
    String scheme = redirect.scheme().orElse("");
    int usualPort = Map.of("http", 80, "https", 443).getOrDefault(scheme, 0);
    return Stream.of(
            Optional.of(REDIRECT),
            when(scheme.equals("http"), REDIRECT_TO_HTTP),
            when(redirect.port().orElse(usualPort) != usualPort, REDIRECT_PORT),
            when(!redirect.suffix().orElse("").isEmpty(), REDIRECT_SUFFIX),
            when(redirect.path().filter(Feature::hasGroups).isPresent(), REDIRECT_GROUPS))
        .flatMap(Optional::stream);
  }

  private static Stream<Feature> of(
      HeaderChanges changes, Feature any, Feature variables, Feature special) {
    List<String> written =
        changes.written().map(header -> header.name().toLowerCase(Locale.ROOT)).toList();
    boolean isSpecial =
        Set.copyOf(written).size() < written.size()
            || changes.written().anyMatch(header -> header.value().isEmpty())
            || Stream.concat(written.stream(), changes.remove().stream())
                .anyMatch(RESERVED_HEADER.asMatchPredicate());
    return Stream.of(
            Optional.of(any),
            when(changes.written().anyMatch(header -> !header.variables().isEmpty()), variables),
            when(isSpecial, special))
        .flatMap(Optional::stream);
  }

  private static boolean isLong(Optional<Regex> pattern) {
    return pattern.filter(regex -> regex.text().length() > SHORT_PATTERN).isPresent();
  }

  private static boolean hasGroups(PathRewrite change) {
    return change.groups().findAny().isPresent();
  }

  private static Optional<Feature> when(boolean needed, Feature feature) {
    return Optional.of(feature).filter(unused -> needed);
  }
}
