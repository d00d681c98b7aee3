package dev.portico.cli.explain.url;

import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.FilterSummary;
import dev.portico.problem.ObjectField;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Filter;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a route's filters do with one request that has passed its protections.
 *
 * @param lines one for each filter that acts, in order
 * @param status set if no backend gets the request
 * @param fault why the request is refused, if that is not what a filter asks for
 */
record FilterEffects(List<String> lines, Optional<Integer> status, Optional<ChainLink> fault) {
  /** HAProxy compares no longer origin. */
  static final int MAX_ORIGIN_LENGTH = 300;

  static final String SUCCESS = "2xx or 3xx response";

  /** Its remedy depends on the Ingress, and is left to the caller. */
  static final String BODY_TOO_LARGE = "BodyTooLarge";

  /** As unless_climbing in HAProxy's filters.lua. */
  private static final Pattern CLIMBS = Pattern.compile("(?i)([/\\\\]|%2f|%5c)\\.\\.(?![-\\w.~])");

  static FilterEffects of(
      Route route, HttpRequest request, boolean https, EarlyEffects early, boolean cloud) {
    RouteFilters filters = route.filters();
    List<String> lines = new ArrayList<>();
    filters
        .find(Filter.Hsts.class)
        .filter(unused -> https)
        .ifPresent(hsts -> lines.add("sets Strict-Transport-Security: " + hsts.header()));
    lines.addAll(early.lines());
    FilterEffects rest = new FilterEffects(List.of(), early.status(), early.fault());
    if (early.status().isEmpty()) {
      boolean preflight = answersPreflight(filters, request, cloud);
      lines.addAll(summaries(filters, Filter.RateLimit.class));
      if (!preflight && !filters.answers()) {
        lines.addAll(summaries(filters, Filter.Timeouts.class));
      }
      lateCors(filters, cloud).ifPresent(each -> lines.addAll(cors(each, request)));
      rest =
          preflight
              ? answered(204, List.of())
              : answerOrForward(route, request, https, early.newPath());
    }
    lines.addAll(rest.lines);
    if (rest.fault.isEmpty()) {
      filters
          .find(Filter.ResponseHeaders.class)
          .ifPresent(headers -> lines.addAll(describe("response", headers.changes())));
    }
    if (rest.status.orElse(200) < 400) {
      filters
          .find(Filter.SuccessHeaders.class)
          .ifPresent(headers -> lines.addAll(describe(SUCCESS, headers.changes())));
    }
    return new FilterEffects(lines, rest.status, rest.fault);
  }

  /** That comes before authentication. */
  static boolean answersPreflight(RouteFilters filters, HttpRequest request, boolean cloud) {
    return lateCors(filters, cloud).isPresent() && isPreflight(request);
  }

  static String describeAnswer(int status, String contentType, String body) {
    return "answers "
        + status
        + " with "
        + (body.isEmpty() ? "no body" : contentType + " " + ObjectField.quote(body));
  }

  /** By their names after Access-Control. One without a value is not set. */
  static List<String> describeCors(Map<String, String> headers) {
    return headers.entrySet().stream()
        .filter(header -> !header.getValue().isEmpty())
        .map(header -> "sets Access-Control-" + header.getKey() + ": " + header.getValue())
        .toList();
  }

  /** A cloud has one kind of CORS only. */
  private static Optional<Filter.Cors> lateCors(RouteFilters filters, boolean cloud) {
    return filters.find(Filter.Cors.class).filter(cors -> cloud || !cors.eager());
  }

  private static List<String> summaries(RouteFilters filters, Class<? extends Filter> kind) {
    return filters.find(kind).map(filter -> FilterSummary.of(filter).summary()).stream().toList();
  }

  private static FilterEffects answerOrForward(
      Route route, HttpRequest request, boolean https, Optional<String> newPath) {
    RouteFilters filters = route.filters();
    Filter.Redirect redirect = filters.find(Filter.Redirect.class).orElse(null);
    if (redirect != null) {
      return redirect
          .location(request, https, route.path())
          .map(
              to ->
                  answered(
                      redirect.code(), List.of("redirects with " + redirect.code() + " to " + to)))
          .orElseGet(() -> climbs("redirect"));
    }
    Filter.FixedResponse fixed = filters.find(Filter.FixedResponse.class).orElse(null);
    if (fixed != null) {
      return answered(
          fixed.status(),
          List.of(describeAnswer(fixed.status(), fixed.contentType(), fixed.body())));
    }
    Optional<String> path =
        newPath.isPresent()
            ? newPath.filter(each -> !CLIMBS.matcher(each).find())
            : route.forwardedPath(request.path());
    if (path.isEmpty()) {
      return climbs("rewrite");
    }
    List<String> lines = new ArrayList<>(summaries(filters, Filter.BodyLimit.class));
    if (filters.find(Filter.BodyLimit.class).filter(limit -> exceeds(request, limit)).isPresent()) {
      ChainLink fault =
          ChainLink.broken(
              RuleLink.NAME, BODY_TOO_LARGE, "Its Content-Length is over the route's limit.", "");
      return new FilterEffects(lines, Optional.of(413), Optional.of(fault));
    }
    Stream.of(
            Filter.Mirror.class,
            Filter.SessionCookie.class,
            Filter.Hash.class,
            Filter.FastCgi.class)
        .forEach(kind -> lines.addAll(summaries(filters, kind)));
    if (newPath.isPresent() || filters.rewrite().isPresent()) {
      lines.add("the backend is asked for " + path.get());
    }
    filters
        .find(Filter.RequestHeaders.class)
        .ifPresent(headers -> lines.addAll(describe("request", headers.changes())));
    lines.addAll(summaries(filters, Filter.ErrorPages.class));
    return new FilterEffects(lines, Optional.empty(), Optional.empty());
  }

  private static boolean exceeds(HttpRequest request, Filter.BodyLimit limit) {
    return request.header("content-length").stream()
        .anyMatch(length -> length.matches("\\d{1,18}") && Long.parseLong(length) > limit.bytes());
  }

  private static FilterEffects answered(int status, List<String> lines) {
    return new FilterEffects(lines, Optional.of(status), Optional.empty());
  }

  private static FilterEffects climbs(String filter) {
    ChainLink fault =
        ChainLink.broken(
            RuleLink.NAME,
            "PathTraversal",
            "The " + filter + " would put a .. segment into the path.",
            "Use another path, or end the rule's prefix or group at a slash.");
    return new FilterEffects(List.of(), Optional.of(400), Optional.of(fault));
  }

  private static boolean isPreflight(HttpRequest request) {
    return request.method().equals("OPTIONS")
        && !request.header("origin").isEmpty()
        && !request.header("access-control-request-method").isEmpty();
  }

  /** As apply_cors in HAProxy's cors.lua. */
  private static List<String> cors(Filter.Cors cors, HttpRequest request) {
    boolean preflight = isPreflight(request);
    boolean any = cors.origins().contains("*");
    Optional<String> origin = request.header("origin").stream().findFirst();
    Optional<String> allowed =
        any && !cors.credentials()
            ? Optional.of("*")
            : origin.filter(
                each -> any || (each.length() <= MAX_ORIGIN_LENGTH && cors.allows(each)));
    String start = preflight ? "answers the CORS preflight with 204" : "CORS";
    if (allowed.isEmpty()) {
      String why = origin.isEmpty() ? "the request has no Origin" : "the origin is not allowed";
      return List.of(start + ": no Access-Control headers, since " + why);
    }
    Map<String, String> headers = new LinkedHashMap<>();
    headers.put("Allow-Origin", allowed.get());
    headers.put("Allow-Credentials", cors.credentials() ? "true" : "");
    headers.put("Expose-Headers", String.join(", ", cors.exposed()));
    if (preflight) {
      headers.put(
          "Allow-Methods",
          listed(cors, cors.methods(), request.header("access-control-request-method")));
      headers.put(
          "Allow-Headers",
          listed(cors, cors.headers(), request.header("access-control-request-headers")));
      headers.put("Max-Age", Integer.toString(cors.maxAgeSeconds()));
    }
    return Stream.concat(
            Stream.of(start).filter(unused -> preflight), describeCors(headers).stream())
        .toList();
  }

  /** With credentials, browsers take a star for a name. So what was asked for is echoed. */
  private static String listed(Filter.Cors cors, List<String> allowed, List<String> asked) {
    return cors.credentials() && allowed.equals(List.of("*"))
        ? asked.stream().findFirst().orElse("")
        : String.join(", ", allowed);
  }

  static List<String> describe(String message, HeaderChanges changes) {
    String header = " " + message + " header ";
    return Stream.of(
            changes.remove().stream().map(name -> "removes" + header + name),
            changes.set().stream().map(each -> "sets" + header + describe(each)),
            changes.add().stream().map(each -> "adds" + header + describe(each)))
        .flatMap(each -> each)
        .toList();
  }

  private static String describe(CustomHeader header) {
    return header.value().stream()
        .map(
            part ->
                part instanceof CustomHeader.Variable variable
                    ? "{" + variable.name() + "}"
                    : ((CustomHeader.Text) part).text())
        .collect(Collectors.joining("", header.name() + ": ", ""));
  }
}
