package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.operator.ingress.gke.RedirectCodes;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Renders {@link CloudHosts} as a URL map. Backend services are named by link: with references,
 * Config Connector would stop updating the whole map while any one of them is not ready.
 */
final class UrlMaps {

  private final CloudPlanBuilder builder;
  private final RouteActions routeActions;
  private final HostRules hostRules;
  private final BackendSwitches switches;
  private final BackendServices backends;

  UrlMaps(
      CloudPlanBuilder builder,
      CloudHosts hosts,
      BackendServices backends,
      BackendSwitches switches) {
    this.builder = builder;

    this.switches = switches;
    this.backends = backends;
    routeActions = new RouteActions(builder, backends, switches);
    hostRules = new HostRules(builder, hosts, routeActions);
  }

  static String name(CloudScope scope) {
    return scope.name(CloudKind.URL_MAP, "routes", "");
  }

  DesiredObject routes(String members) {
    JsonNode otherwise = routeActions.defaultService();
    ObjectNode spec = withLists(builder.scope.specWithLocation().set("defaultService", otherwise));
    hostRules.addHosts(spec, route -> true, "defaultService", otherwise);
    addChecks(spec);
    switches.keepOutgoing();
    String name = name(builder.scope);
    // Without the object nothing says what the cloud serves now, and it may be serving.
    DesiredObject map =
        DesiredObject.of(CloudKind.URL_MAP, name, spec)
            .withAnnotation(StateAnnotations.MEMBERS, members);
    return (switches.annotation().isEmpty()
            ? map
            : map.withAnnotation(StateAnnotations.DELAYS, switches.annotation()))
        .deferredIf(builder.snapshot.find(name).isEmpty() && backends.isAnyPending());
  }

  /** Redirects all but the routes for ACME challenges, which a certificate may be waiting for. */
  DesiredObject redirect(@Nullable Integer code) {
    ObjectNode redirect =
        JsonSpecs.object()
            .put("httpsRedirect", true)
            .put("stripQuery", false)
            .put("redirectResponseCode", RedirectCodes.nameOf(code));
    return DesiredObject.of(
        CloudKind.URL_MAP,
        builder.scope.name(CloudKind.URL_MAP, "redirect", ""),
        challenges("defaultUrlRedirect", redirect));
  }

  /** For port 80 while plain HTTP is off. Empty unless there is a route for ACME challenges. */
  Optional<DesiredObject> challengesOnly() {
    return Optional.of(challenges("defaultService", routeActions.closedService()))
        .filter(spec -> !spec.path("hostRule").isEmpty())
        .map(
            spec ->
                DesiredObject.of(
                    CloudKind.URL_MAP,
                    builder.scope.name(CloudKind.URL_MAP, "challenges", ""),
                    spec));
  }

  /** A map of the routes for ACME challenges, with this default for all else. */
  private ObjectNode challenges(String field, JsonNode otherwise) {
    ObjectNode spec = withLists(builder.scope.specWithLocation().set(field, otherwise));
    hostRules.addHosts(spec, route -> route.match().isChallenge(), field, otherwise);
    return spec;
  }

  /**
   * The cloud checks only backend services that a map uses, so each new one gets a path on a host
   * that cannot exist. Those that do not fit wait.
   */
  private void addChecks(ObjectNode spec) {
    if (switches.warming.isEmpty()) {
      return;
    }
    spec.withArrayProperty("hostRule")
        .addObject()
        .put("pathMatcher", RouteActions.CHECKS)
        .putArray("hosts")
        .add(name(builder.scope) + ".invalid");
    ArrayNode rules =
        PathMatchers.add(spec, RouteActions.CHECKS, Map.of())
            .<ObjectNode>set("defaultService", routeActions.closedService())
            .withArrayProperty("pathRule");
    int room = QuotaUsage.maxKilobytes(builder.scope) * 1024 - spec.toString().length();
    Set<String> begun = builder.urlMapReferences();
    Map<String, ObjectNode> checks = new TreeMap<>();
    for (String name :
        switches.warming.stream()
            .sorted(Comparator.comparing((String each) -> !begun.contains(each)))
            .toList()) {
      ObjectNode rule =
          routeActions.action(name).set("paths", JsonSpecs.strings(List.of("/" + name)));
      room -= rule.toString().length() + 1;
      if (room >= 0) {
        checks.put(name, rule);
      }
    }
    rules.addAll(checks.values());
  }

  private static ObjectNode withLists(ObjectNode spec) {
    spec.putArray("hostRule");
    spec.putArray("pathMatcher");
    return spec;
  }
}
