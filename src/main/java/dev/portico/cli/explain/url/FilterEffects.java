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
  private static final int MAX_ORIGIN_LENGTH = 300;

  static FilterEffects of(Route route, HttpRequest request, boolean https) {
    RouteFilters filters = route.filters();
    List<String> lines = new ArrayList<>();
    filters
        .find(Filter.Hsts.class)
        .filter(unused -> https)
        .ifPresent(hsts -> lines.add("sets Strict-Transport-Security: " + hsts.header()));
    Optional<Filter.Cors> cors = filters.find(Filter.Cors.class);
    boolean preflight = cors.isPresent() && isPreflight(request);
    filters
        .find(Filter.Timeouts.class)
        .filter(unused -> !preflight && !filters.answers())
        .ifPresent(timeouts -> lines.add(FilterSummary.of(timeouts).summary()));
    cors.ifPresent(each -> lines.addAll(cors(each, request)));
    FilterEffects rest =
        preflight ? answered(204, List.of()) : answerOrForward(route, request, https);
    lines.addAll(rest.lines);
    filters
        .find(Filter.ResponseHeaders.class)
        .filter(unused -> rest.fault.isEmpty())
        .ifPresent(headers -> lines.addAll(describe("response", headers.changes())));
    return new FilterEffects(lines, rest.status, rest.fault);
  }

  private static FilterEffects answerOrForward(Route route, HttpRequest request, boolean https) {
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
      String body =
          fixed.body().isEmpty()
              ? "no body"
              : fixed.contentType() + " " + ObjectField.quote(fixed.body());
      return answered(fixed.status(), List.of("answers " + fixed.status() + " with " + body));
    }
    Optional<String> path = route.forwardedPath(request.path());
    if (path.isEmpty()) {
      return climbs("rewrite");
    }
    List<String> lines = new ArrayList<>();
    filters.rewrite().ifPresent(unused -> lines.add("the backend is asked for " + path.get()));
    filters
        .find(Filter.RequestHeaders.class)
        .ifPresent(headers -> lines.addAll(describe("request", headers.changes())));
    return new FilterEffects(lines, Optional.empty(), Optional.empty());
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

  /** As apply_cors in HAProxy's filters.lua. */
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
            Stream.of(start).filter(unused -> preflight),
            headers.entrySet().stream()
                .filter(header -> !header.getValue().isEmpty())
                .map(header -> "sets Access-Control-" + header.getKey() + ": " + header.getValue()))
        .toList();
  }

  /** With credentials, browsers take a star for a name. So what was asked for is echoed. */
  private static String listed(Filter.Cors cors, List<String> allowed, List<String> asked) {
    return cors.credentials() && allowed.equals(List.of("*"))
        ? asked.stream().findFirst().orElse("")
        : String.join(", ", allowed);
  }

  private static List<String> describe(String message, HeaderChanges changes) {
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
