package dev.portico.operator.ingress.annotations;

import static java.util.Objects.requireNonNull;

import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.Parsed;
import dev.portico.routing.Feature;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The annotations that Portico acts on. A later row overrides an earlier one's setting. */
public final class OwnAnnotations {
  public static final String ALLOW_HTTP = "kubernetes.io/ingress.allow-http";
  public static final String HTTPS_REDIRECT = "portico.dev/https-redirect";
  public static final String SOURCE_RANGES = "portico.dev/source-ranges";
  public static final String PATH_MATCH = "portico.dev/path-match";
  public static final String REDIRECT = "portico.dev/redirect";
  public static final String FIXED_RESPONSE = "portico.dev/fixed-response";
  public static final String REWRITE_PREFIX = "portico.dev/rewrite-prefix";
  public static final String REWRITE_PATH = "portico.dev/rewrite-path";
  public static final String CORS_ORIGINS = "portico.dev/cors-allow-origins";
  public static final String CORS_CREDENTIALS = "portico.dev/cors-allow-credentials";
  public static final String WEIGHTS = "portico.dev/weights";
  public static final String AFFINITY = "portico.dev/affinity";
  public static final String RESPONSE_TIMEOUT = "portico.dev/response-timeout";
  public static final String TUNNEL_TIMEOUT = "portico.dev/tunnel-timeout";
  public static final String CA_SECRET = "portico.dev/backend-ca-secret";
  public static final String SERVER_NAME = "portico.dev/backend-server-name";
  public static final String GROUP = "portico.dev/group";

  private static final List<OwnAnnotation> HTTPS =
      List.of(
          OwnAnnotation.of(
              HTTPS_REDIRECT,
              "true",
              "Plain HTTP gets a 308 to HTTPS. `\"false\"` turns the class's default off.",
              IfInvalid.REFUSES_HTTP,
              AnnotationValues::bool,
              (settings, value) -> settings.httpsRedirect = Optional.of(value)),
          OwnAnnotation.of(
              ALLOW_HTTP,
              "false",
              "Plain HTTP gets 403",
              IfInvalid.REFUSES_HTTP,
              AnnotationValues::bool,
              (settings, value) -> settings.allowHttp = value),
          OwnAnnotation.of(
              "portico.dev/hsts",
              "max-age=31536000; includeSubDomains",
              "Sets `Strict-Transport-Security` on responses over HTTPS. `off` turns the class's"
                  + " default off.",
              IfInvalid.IGNORED,
              AnnotationValues::hsts,
              (settings, value) -> {
                settings.hstsGiven = true;
                settings.hsts = value.orElse(null);
              },
              Feature.HSTS),
          OwnAnnotation.of(
              SOURCE_RANGES,
              "192.0.2.0/24, 2001:db8::/32",
              "Other clients get 403",
              IfInvalid.PROTECTS,
              AnnotationValues::ranges,
              (settings, value) -> settings.sourceRanges = value,
              Feature.SOURCE_RANGES));

  private static final List<OwnAnnotation> MATCHING =
      List.of(
          OwnAnnotation.of(
              PATH_MATCH,
              "pattern",
              "Reads `ImplementationSpecific` paths as a `pattern` for the whole path, or as a"
                  + " `string-prefix`, with which `/a` takes `/ab`",
              IfInvalid.MISROUTES,
              text ->
                  AnnotationValues.oneOf(
                      text,
                      Map.of("pattern", PathType.PATTERN, "string-prefix", PathType.STRING_PREFIX)),
              (settings, value) -> settings.pathType = Optional.of(value),
              Feature.PATH_PATTERN,
              Feature.LONG_PATH_PATTERN,
              Feature.STRING_PREFIX),
          OwnAnnotation.of(
              "portico.dev/match-methods",
              "GET, HEAD",
              "The routes take only these methods",
              IfInvalid.NOT_SERVED,
              AnnotationValues::methods,
              (settings, value) -> settings.methods = value,
              Feature.METHOD_MATCH),
          OwnAnnotation.of(
              "portico.dev/match-headers",
              "X-Version = 2",
              "The routes take only requests that meet every line: `name`, `name = value` or `name"
                  + " ~ pattern`",
              IfInvalid.NOT_SERVED,
              text ->
                  AnnotationValues.conditions(
                      text, value -> new RouteMatch.Condition(null, value, null, null)),
              (settings, value) -> settings.conditions.addAll(value),
              Feature.HEADER_MATCH,
              Feature.VALUE_PATTERN,
              Feature.LONG_VALUE_PATTERN),
          OwnAnnotation.of(
              "portico.dev/match-query",
              "debug",
              "The same for query parameters",
              IfInvalid.NOT_SERVED,
              text ->
                  AnnotationValues.conditions(
                      text, value -> new RouteMatch.Condition(null, null, value, null)),
              (settings, value) -> settings.conditions.addAll(value),
              Feature.QUERY_MATCH,
              Feature.ENCODED_QUERY,
              Feature.VALUE_PATTERN,
              Feature.LONG_VALUE_PATTERN),
          OwnAnnotation.of(
              "portico.dev/match-cookies",
              "beta ~ yes|always",
              "The same for cookies",
              IfInvalid.NOT_SERVED,
              text ->
                  AnnotationValues.conditions(
                      text, value -> new RouteMatch.Condition(null, null, null, value)),
              (settings, value) -> settings.conditions.addAll(value),
              Feature.COOKIE_MATCH,
              Feature.VALUE_PATTERN,
              Feature.LONG_VALUE_PATTERN));

  private static final List<OwnAnnotation> ANSWERS =
      List.of(
          OwnAnnotation.of(
              REDIRECT,
              "https://new.example.com",
              "Answers with a redirect to this URL or path. The request's path and query stay"
                  + " unless it has its own, and a bare `?` drops the query. `$1` to `$9` in the"
                  + " path stand for a pattern's groups.",
              IfInvalid.MISROUTES,
              AnnotationValues::redirect,
              (settings, value) -> settings.redirect = value,
              Feature.REDIRECT,
              Feature.REDIRECT_TO_HTTP,
              Feature.REDIRECT_PORT,
              Feature.REDIRECT_SUFFIX,
              Feature.REDIRECT_GROUPS),
          OwnAnnotation.of(
              "portico.dev/redirect-code",
              "301",
              "The status of that redirect, 302 unless given",
              IfInvalid.IGNORED,
              AnnotationValues::redirectCode,
              (settings, value) -> settings.redirectCode = value),
          OwnAnnotation.of(
              FIXED_RESPONSE,
              "503 Back at noon.",
              "Answers with this status, and with the rest as the body",
              IfInvalid.PROTECTS,
              AnnotationValues::fixedResponse,
              (settings, value) -> settings.fixedResponse = value,
              Feature.FIXED_RESPONSE),
          OwnAnnotation.of(
              "portico.dev/fixed-response-type",
              "application/json",
              "The type of that body, `text/plain` unless given",
              IfInvalid.IGNORED,
              AnnotationValues::contentType,
              (settings, value) -> settings.contentType = value));

  private static final List<OwnAnnotation> CHANGES =
      List.of(
          OwnAnnotation.of(
              REWRITE_PREFIX,
              "/v2",
              "Replaces the matched part: with the path `/api`, `/api/users` becomes `/v2/users`."
                  + " Default backends are not rewritten.",
              IfInvalid.IGNORED,
              AnnotationValues::path,
              (settings, value) -> settings.rewrite = new RouteFilter.PathChange(value, null),
              Feature.PREFIX_REWRITE),
          OwnAnnotation.of(
              REWRITE_PATH,
              "/v2/$1",
              "Replaces the whole path. `$1` to `$9` stand for a pattern's groups.",
              IfInvalid.MISROUTES,
              AnnotationValues::path,
              (settings, value) -> settings.rewrite = new RouteFilter.PathChange(null, value),
              Feature.FULL_REWRITE,
              Feature.REWRITE_GROUPS),
          OwnAnnotation.of(
              "portico.dev/request-headers",
              "set X-Team: shop",
              "Changes the request's headers, one on each line: `set Name: value`, `add Name:"
                  + " value` or `remove Name`",
              IfInvalid.MISROUTES,
              HeaderValues::parse,
              (settings, value) -> settings.requestHeaders = value,
              Feature.REQUEST_HEADERS,
              Feature.REQUEST_HEADER_VARIABLES,
              Feature.SPECIAL_REQUEST_HEADERS),
          OwnAnnotation.of(
              "portico.dev/response-headers",
              "remove Server",
              "The same for the response",
              IfInvalid.IGNORED,
              HeaderValues::parse,
              (settings, value) -> settings.responseHeaders = value,
              Feature.RESPONSE_HEADERS,
              Feature.RESPONSE_HEADER_VARIABLES,
              Feature.SPECIAL_RESPONSE_HEADERS));

  private static final List<OwnAnnotation> CORS =
      List.of(
          OwnAnnotation.of(
              CORS_ORIGINS,
              "https://app.example.com, https://*.example.org",
              "Turns CORS on for these origins, or for `*`",
              IfInvalid.CORS_OFF,
              AnnotationValues::origins,
              (settings, value) -> settings.corsOrigins = value,
              Feature.CORS,
              Feature.CORS_WILDCARD),
          OwnAnnotation.of(
              "portico.dev/cors-allow-methods",
              "GET, POST",
              "Unless given: GET, HEAD, POST, PUT, PATCH and DELETE",
              IfInvalid.CORS_OFF,
              AnnotationValues::tokens,
              (settings, value) -> settings.corsMethods = value),
          OwnAnnotation.of(
              "portico.dev/cors-allow-headers",
              "Authorization, X-Token",
              "Unless given: Authorization and Content-Type",
              IfInvalid.CORS_OFF,
              AnnotationValues::tokens,
              (settings, value) -> settings.corsHeaders = value),
          OwnAnnotation.of(
              "portico.dev/cors-expose-headers",
              "ETag",
              "The response headers that scripts may read",
              IfInvalid.IGNORED,
              AnnotationValues::tokens,
              (settings, value) -> settings.corsExposed = value),
          OwnAnnotation.of(
              CORS_CREDENTIALS,
              "false",
              "Lets requests carry cookies. The origins must then be listed.",
              IfInvalid.IGNORED,
              AnnotationValues::bool,
              (settings, value) -> settings.corsCredentials = value),
          OwnAnnotation.of(
              "portico.dev/cors-max-age",
              "1h",
              "For how long browsers keep a preflight's answer, `10m` unless given",
              IfInvalid.IGNORED,
              AnnotationValues::millis,
              (settings, value) -> settings.corsMaxAge = value / 1000));

  private static final List<OwnAnnotation> BACKENDS =
      List.of(
          OwnAnnotation.of(
              WEIGHTS,
              "web=90, web-canary=10",
              "Divides the requests of each path that leads to one of these Services among them"
                  + " all. `web-canary:8080=10` names another port.",
              IfInvalid.MISROUTES,
              AnnotationValues::weights,
              (settings, value) -> settings.weights = value,
              Feature.WEIGHTS),
          OwnAnnotation.of(
              AFFINITY,
              "cookie",
              "Keeps a client with one pod: by a `cookie` that Portico sets, or by a hash of"
                  + " `client-ip`, `header:NAME`, `cookie:NAME` or `query:NAME`",
              IfInvalid.IGNORED,
              AnnotationValues::affinity,
              (settings, value) -> settings.affinity = Optional.of(value),
              Feature.HASH_KEY),
          OwnAnnotation.of(
              RESPONSE_TIMEOUT,
              "90s",
              "How long a backend may stay silent. Units are `ms`, `s`, `m` and `h`.",
              IfInvalid.IGNORED,
              AnnotationValues::millis,
              (settings, value) -> settings.responseMillis = value,
              Feature.RESPONSE_TIMEOUT),
          OwnAnnotation.of(
              TUNNEL_TIMEOUT,
              "2h",
              "How long a WebSocket may stay idle",
              IfInvalid.IGNORED,
              AnnotationValues::millis,
              (settings, value) -> settings.tunnelMillis = value,
              Feature.TUNNEL_TIMEOUT),
          OwnAnnotation.of(
              CA_SECRET,
              "web-ca",
              "Verifies the backends' certificates against `ca.crt` in this Secret. The Service"
                  + " port's `appProtocol` must be one with TLS.",
              IfInvalid.PROTECTS,
              AnnotationValues::name,
              (settings, value) -> settings.caSecret = Optional.of(value),
              Feature.BACKEND_TLS),
          OwnAnnotation.of(
              SERVER_NAME,
              "web.example.com",
              "The name that those certificates must list, `SERVICE.NAMESPACE.svc` unless given",
              IfInvalid.PROTECTS,
              AnnotationValues::name,
              (settings, value) -> settings.serverName = Optional.of(value)));

  /** It is read when the load balancer is chosen, before any setting. */
  private static final OwnAnnotation PLACEMENT =
      new OwnAnnotation(
          GROUP,
          "shop",
          "Shares a load balancer, where the class has `sharing: PerIngress`",
          IfInvalid.NOT_SERVED,
          Set.of(),
          text -> new Parsed.Valid<>(settings -> {}));

  public static final List<OwnAnnotation> ALL =
      Stream.of(
              HTTPS, OwnAccess.ROWS, MATCHING, ANSWERS, CHANGES, CORS, BACKENDS, List.of(PLACEMENT))
          .flatMap(List::stream)
          .toList();

  static final List<String> CONDITIONS =
      MATCHING.stream().map(OwnAnnotation::key).filter(key -> !key.equals(PATH_MATCH)).toList();

  /** From an annotation to the one that it only adds to. */
  static final Map<String, String> NEEDS =
      ALL.stream()
          .map(OwnAnnotation::key)
          .flatMap(
              key ->
                  Stream.of(REDIRECT, FIXED_RESPONSE, CORS_ORIGINS)
                      .filter(
                          main ->
                              !key.equals(main)
                                  && key.startsWith(main.replace("-allow-origins", "") + "-"))
                      .map(main -> Map.entry(key, main)))
          .collect(
              Collectors.toMap(
                  Map.Entry::getKey, Map.Entry::getValue, (first, second) -> first, TreeMap::new));

  /** From an annotation to the one that wins over it. */
  static final Map<String, String> OVERRIDDEN =
      new TreeMap<>(Map.of(REWRITE_PREFIX, REWRITE_PATH, FIXED_RESPONSE, REDIRECT));

  private static final Map<String, OwnAnnotation> BY_KEY =
      ALL.stream().collect(Collectors.toUnmodifiableMap(OwnAnnotation::key, row -> row));

  private OwnAnnotations() {}

  public static boolean has(String key) {
    return BY_KEY.containsKey(key);
  }

  /** The first of the Ingress's annotations that may have asked for the feature. */
  public static Optional<String> askingFor(Feature feature, Ingress ingress) {
    return ALL.stream()
        .filter(row -> row.features().contains(feature))
        .map(OwnAnnotation::key)
        .filter(ingress.getMetadata().getAnnotations()::containsKey)
        .findFirst();
  }

  /** The Services that only its annotations name. */
  public static List<RouteSettings.Weight> weightsOf(Ingress ingress) {
    return Optional.ofNullable(ingress.getMetadata().getAnnotations().get(WEIGHTS))
        .flatMap(text -> AnnotationValues.weights(text).ifValid())
        .orElse(List.of());
  }

  /** As it would stand in a manifest. */
  public static String exampleLine(String key) {
    return key + ": \"" + named(key).example() + "\"";
  }

  static OwnAnnotation named(String key) {
    return requireNonNull(BY_KEY.get(key));
  }
}
