package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.PathType;
import dev.portico.operator.ingress.gke.RedirectCodes;
import dev.portico.operator.loadbalancer.classes.ProviderCapabilities;
import dev.portico.routing.Capabilities;
import dev.portico.routing.Feature;
import dev.portico.routing.Filter;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.Route;
import java.math.BigInteger;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A route in the terms of a URL map.
 *
 * @param matches if the map cannot express the route's own, wider ones, which are closed
 * @param lack what the map would have to do for the route and cannot, which closes it. It follows
 *     "cannot".
 */
record CloudRoute(CloudScope scope, Route route, List<MatchRule> matches, Optional<String> lack) {
  private static final int MAX_BACKENDS = 10;
  private static final int MAX_WEIGHT = 1000;

  /** Takes any route, since a table on its way to another provider is fitted to that one. */
  static CloudRoute of(CloudScope scope, GroupMember member, Route asked) {
    Capabilities capabilities = ProviderCapabilities.of(scope.settings());
    Route route = capabilities.withoutHarmless(asked);
    Optional<String> lack =
        Feature.of(route)
            .filter(
                feature -> capabilities.lacks(feature) && feature.lack() != Feature.Lack.HARMLESS)
            .map(Feature::ability)
            .findFirst()
            .or(() -> unsupportedCombination(member, route));
    return new CloudRoute(scope, route, matches(route, capabilities), lack);
  }

  /** For when its matcher has no room for its regular expressions. */
  CloudRoute withoutRegexes() {
    return new CloudRoute(
        scope,
        route,
        matches(
            route,
            ProviderCapabilities.without(
                ProviderCapabilities.of(scope.settings()),
                Feature.PATH_PATTERN,
                Feature.VALUE_PATTERN)),
        Optional.of(
            "match more than " + PathMatchers.MAX_REGEXES + " regular expressions for one host"));
  }

  int regexes() {
    return matches.stream().mapToInt(MatchRule::regexes).sum();
  }

  boolean redirects() {
    return route.filters().find(Filter.Redirect.class).isPresent();
  }

  /** Takes a backend service's name for each of the route's backends. */
  ObjectNode action(MatchRule match, List<String> backendServices) {
    ObjectNode action = JsonSpecs.object();
    Optional<Filter.Redirect> redirect = route.filters().find(Filter.Redirect.class);
    if (redirect.isPresent()) {
      action.set("urlRedirect", redirect(redirect.get(), match));
    } else {
      addBackends(action, backendServices);
      rewrite(match)
          .ifPresent(
              path ->
                  action
                      .withObjectProperty("routeAction")
                      .putObject("urlRewrite")
                      .put("pathPrefixRewrite", path));
      route
          .filters()
          .find(Filter.Cors.class)
          .ifPresent(
              cors -> action.withObjectProperty("routeAction").set("corsPolicy", cors(cors)));
    }
    ObjectNode headers = HeaderActions.of(route.filters());
    return headers.isEmpty() ? action : action.set("headerAction", headers);
  }

  /** What replaces the part of the path that matched. */
  Optional<String> rewrite(MatchRule match) {
    return route.filters().rewrite().flatMap(rewrite -> replacement(rewrite, match));
  }

  private static List<MatchRule> matches(Route route, Capabilities capabilities) {
    PathMatch path = route.path();
    List<RequestCondition> conditions =
        route.match().conditions().stream()
            .filter(each -> Feature.of(each).noneMatch(capabilities::lacks))
            .toList();
    boolean widen = path.pattern().isPresent() && Feature.of(path).anyMatch(capabilities::lacks);
    return (widen ? List.of(MatchRule.prefix(path.patternStart())) : MatchRule.of(path))
        .stream().map(match -> match.and(conditions)).toList();
  }

  /** What no single {@link Feature} stands for. */
  private static Optional<String> unsupportedCombination(GroupMember member, Route route) {
    if (!route.listeners().equals(Route.DEFAULT_LISTENERS)) {
      return Optional.of("serve a route on other listeners than HTTP and HTTPS together");
    }
    if (route.filters().find(Filter.RequireHttps.class).isPresent()
        && member.spec().filters().stream().allMatch(each -> each.requireHttps() == null)) {
      return Optional.of("turn plain HTTP away for one rule alone");
    }
    if (route.backends().size() > MAX_BACKENDS) {
      return Optional.of("divide requests among more than " + MAX_BACKENDS + " backends");
    }
    if (HeaderActions.addsToHsts(route.filters())) {
      return Optional.of("both set HSTS and add to its header");
    }
    Optional<Filter.Redirect> redirect = route.filters().find(Filter.Redirect.class);
    if (redirect.isEmpty()) {
      return route.filters().rewrite().flatMap(change -> unsupportedRewrite(change, route.path()));
    }
    return route.filters().find(Filter.Cors.class).isPresent()
        ? Optional.of("both redirect and answer for CORS")
        : redirect
            .get()
            .path()
            .filter(change -> !isWhole(change, route.path()))
            .flatMap(change -> unsupportedRewrite(change, route.path()));
  }

  /** Config Connector passes no path template on to a regional map, and a classic one has none. */
  private static Optional<String> unsupportedRewrite(PathRewrite change, PathMatch path) {
    if (isWhole(change, path)) {
      return Optional.of("replace the whole path unless the rule's path is Exact")
          .filter(unused -> path.kind() != PathType.EXACT);
    }
    // With /a and /b/, the path /a../c would become /b/../c.
    return Optional.of("replace a string prefix with a path that ends in a slash")
        .filter(
            unused ->
                path.kind() == PathType.STRING_PREFIX
                    && ((PathRewrite.Prefix) change).replacement().value().endsWith("/"));
  }

  private static boolean isWhole(PathRewrite change, PathMatch path) {
    return change instanceof PathRewrite.Full || path.kind() == PathType.PATTERN;
  }

  /** The cloud replaces a prefix with its last slash, so that slash is put back. */
  private Optional<String> replacement(PathRewrite change, MatchRule match) {
    if (change instanceof PathRewrite.Prefix prefix) {
      return switch (route.path().kind()) {
        case FALLBACK -> Optional.empty();
        case EXACT, PATTERN, STRING_PREFIX -> Optional.of(prefix.replacement().value());
        case PREFIX, BELOW ->
            Optional.of(
                match.isExact() ? prefix.replacement().value() : prefix.replacement().stem() + "/");
      };
    }
    return Optional.of(((PathRewrite.Full) change).template().value());
  }

  private ObjectNode redirect(Filter.Redirect redirect, MatchRule match) {
    ObjectNode json =
        JsonSpecs.object()
            .put("redirectResponseCode", RedirectCodes.nameOf(redirect.code()))
            .put("httpsRedirect", redirect.scheme().isPresent())
            .put("stripQuery", redirect.suffix().isPresent());
    redirect.host().ifPresent(host -> json.put("hostRedirect", host.name()));
    redirect
        .path()
        .ifPresent(
            change -> {
              boolean whole = match.isExact() || isWhole(change, route.path());
              replacement(change, match)
                  .ifPresent(path -> json.put(whole ? "pathRedirect" : "prefixRedirect", path));
            });
    return json;
  }

  private void addBackends(ObjectNode action, List<String> backendServices) {
    Map<String, Integer> weights = new LinkedHashMap<>();
    for (int i = 0; i < backendServices.size(); i++) {
      weights.merge(backendServices.get(i), route.backends().get(i).weight(), Integer::sum);
    }
    if (weights.size() == 1) {
      action.set("service", RouteActions.service(scope, backendServices.get(0)));
      return;
    }
    int most = Collections.max(weights.values());
    int common =
        weights.values().stream()
            .map(BigInteger::valueOf)
            .reduce(BigInteger.ZERO, BigInteger::gcd)
            .intValue();
    double unit = most <= MAX_WEIGHT ? 1 : Math.max(common, (double) most / MAX_WEIGHT);
    ArrayNode list = action.withObjectProperty("routeAction").putArray("weightedBackendServices");
    weights.forEach(
        (name, weight) ->
            list.add(
                RouteActions.service(scope, name)
                    .put("weight", (int) Math.max(1, Math.round(weight / unit)))));
  }

  private static ObjectNode cors(Filter.Cors cors) {
    ObjectNode policy =
        JsonSpecs.object()
            .put("disabled", false)
            .put("allowCredentials", cors.credentials())
            .put("maxAge", cors.maxAgeSeconds());
    Stream.of(
            Map.entry("allowOrigins", cors.origins()),
            Map.entry("allowMethods", cors.methods()),
            Map.entry("allowHeaders", cors.headers()),
            Map.entry("exposeHeaders", cors.exposed()))
        .filter(list -> !list.getValue().isEmpty())
        .forEach(list -> policy.set(list.getKey(), JsonSpecs.strings(list.getValue())));
    return policy;
  }
}
