package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.Route;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decides where a URL map sends each path. A path keeps its present backend service until the next
 * one can serve.
 */
final class RouteActions {
  static final String MATCHER_PREFIX = "host-";

  /** The matcher that has the cloud check backend services before they get requests. */
  static final String CHECKS = MATCHER_PREFIX + "checks";

  private final CloudPlanBuilder builder;
  private final BackendServices backends;
  private final BackendSwitches switches;
  private final ObjectNode closed;

  /** What the existing map does, by matcher and match. */
  private final Map<Place, ObjectNode> before = new HashMap<>();

  /** The backend services that the existing map sends requests to. */
  private final Set<String> routed = new HashSet<>();

  private record Place(String matcher, MatchRule match) {
    static final Place MAP_DEFAULT = new Place("", MatchRule.DEFAULT);
  }

  RouteActions(CloudPlanBuilder builder, BackendServices backends, BackendSwitches switches) {
    this.builder = builder;
    this.backends = backends;
    this.switches = switches;
    closed = action(backends.empty());
    builder.urlMap().ifPresent(map -> remember(map.spec()));
  }

  /** The backend service without endpoints, which closes a route. */
  JsonNode closedService() {
    return closed.path("service");
  }

  /** The backend service for requests that no rule matches. */
  JsonNode defaultService() {
    LoadBalancerSpec.DefaultBackend fallback =
        builder.snapshot.loadBalancer().getSpec().defaultBackend();
    return resolve(
            List.of(backends.ofDefault()),
            Place.MAP_DEFAULT,
            new ObjectKey(fallback == null ? "" : fallback.namespace(), ""),
            names -> action(names.get(0)))
        .orElse(closed)
        .path("service");
  }

  /** In order of precedence, like the routes. */
  Map<MatchRule, ObjectNode> actions(List<Route> routes) {
    Map<MatchRule, ObjectNode> actions = new LinkedHashMap<>();
    Set<MatchRule> taken = new HashSet<>();
    for (CloudRoute each : fitted(routes)) {
      Route route = each.route();
      for (MatchRule match : each.matches()) {
        // Of path rules the cloud takes the longest, so one that an earlier rule hides is left out.
        if (!taken.contains(MatchRule.DEFAULT)
            && taken.stream().noneMatch(earlier -> earlier.covers(match))
            && taken.add(match)) {
          resolve(each, match).ifPresent(action -> actions.put(match, action));
        }
      }
      each.lack().ifPresent(lack -> report(route, lack));
    }
    return actions;
  }

  /** The tables that joined first get the few regular expressions that a matcher may have. */
  private List<CloudRoute> fitted(List<Route> routes) {
    List<CloudRoute> all =
        routes.stream()
            .map(route -> CloudRoute.of(builder.scope, backends.member(route), route))
            .toList();
    Map<Route, CloudRoute> overLimit = new HashMap<>();
    int room = PathMatchers.MAX_REGEXES;
    for (CloudRoute each :
        all.stream()
            .filter(route -> route.regexes() > 0)
            .sorted(Comparator.comparingInt(route -> backends.seniority(route.route())))
            .toList()) {
      if (each.regexes() <= room) {
        room -= each.regexes();
      } else {
        overLimit.put(each.route(), each.withoutRegexes());
      }
    }
    return all.stream().map(each -> overLimit.getOrDefault(each.route(), each)).toList();
  }

  private void report(Route route, String lack) {
    GroupMember member = backends.member(route);
    if (member.table().isMeantFor(builder.scope.owner())) {
      builder.report(
          route.table(),
          Reason.UNSUPPORTED_ANNOTATION.at(
              member.field(route.origin().isEmpty() ? "spec" : route.origin()),
              "the gcp provider cannot " + lack + ", so this route answers 503",
              "Use a class with the haproxy provider, or do without it"));
    }
  }

  static ObjectNode service(CloudScope scope, String backendService) {
    return JsonSpecs.backendService(CloudScope.API + scope.path("backendServices", backendService));
  }

  private Optional<ObjectNode> resolve(CloudRoute each, MatchRule match) {
    Route route = each.route();
    if (each.lack().isPresent()) {
      return Optional.of(closed);
    }
    if (each.redirects()) {
      return Optional.of(each.action(match, List.of()));
    }
    return resolve(
        route.backends().stream().map(backend -> backends.of(route, backend.target())).toList(),
        new Place(matcher(route.host()), match),
        route.table(),
        names -> each.action(match, names));
  }

  /**
   * Empty leaves the match out of the map, as it was.
   *
   * @param render takes a backend service for each destination
   */
  private Optional<ObjectNode> resolve(
      List<RouteDestination> destinations,
      Place place,
      ObjectKey table,
      Function<List<String>, ObjectNode> render) {
    // A backend that cannot serve loses only its own share.
    List<String> names =
        destinations.stream()
            .map(
                each ->
                    each instanceof RouteDestination.Ready ready
                        ? ready.backendService()
                        : backends.empty())
            .toList();
    List<String> serving = names.stream().filter(name -> !name.equals(backends.empty())).toList();
    ObjectNode next = serving.isEmpty() ? closed : render.apply(names);
    // The old action may lead to the very backend that is closed now.
    if (destinations.contains(new RouteDestination.Closed())) {
      return Optional.of(next);
    }
    // A host that has changed hands must not keep leading to the namespace that had it.
    Optional<ObjectNode> previous =
        Optional.ofNullable(before.get(place))
            .map(
                action ->
                    leadsTo(action, table.namespace())
                            && services(action).noneMatch(switches::hasForeignGroups)
                        ? action
                        : closed);
    if (destinations.contains(new RouteDestination.Pending())) {
      return previous;
    }
    if (serving.isEmpty()) {
      return previous.or(() -> Optional.of(closed));
    }
    // Each is asked, so that all are checked at the same time.
    List<String> unchecked =
        serving.stream()
            .filter(name -> !routed.contains(name))
            .filter(
                name ->
                    previous.stream()
                        .flatMap(this::services)
                        .anyMatch(old -> switches.awaitsHealthChecks(old, name)))
            .toList();
    if (unchecked.isEmpty()) {
      return Optional.of(next);
    }
    if (!table.name().isEmpty()) {
      builder.unserved.add(table);
    }
    return previous;
  }

  boolean leadsTo(ObjectNode action, String namespace) {
    return services(action)
        .anyMatch(service -> service.annotation(StateAnnotations.SERVES).equals(namespace));
  }

  private Stream<ObservedObject> services(ObjectNode action) {
    return JsonSpecs.references(action).stream()
        .flatMap(name -> builder.snapshot.find(name).stream());
  }

  ObjectNode action(String backendService) {
    return JsonSpecs.with("service", service(builder.scope, backendService));
  }

  private void remember(JsonNode spec) {
    before.put(Place.MAP_DEFAULT, JsonSpecs.with("service", spec.path("defaultService")));
    for (JsonNode matcher : spec.path("pathMatcher")) {
      String name = matcher.path("name").asText();
      if (!name.equals(CHECKS)) {
        PathMatchers.read(matcher)
            .forEach((match, action) -> before.put(new Place(name, match), action));
      }
    }
    before.values().forEach(action -> routed.addAll(JsonSpecs.references(action)));
  }

  static String matcher(Host host) {
    return MATCHER_PREFIX + StoredNames.digest(host.name(), 16);
  }
}
