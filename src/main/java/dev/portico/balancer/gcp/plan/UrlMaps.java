package dev.portico.balancer.gcp.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.Names;
import dev.portico.gke.RedirectCodes;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Policy;
import dev.portico.routing.Route;
import dev.portico.routing.Router;
import dev.portico.routing.VirtualHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Renders a {@link Router} as a URL map. Backend services are named by link: with references,
 * Config Connector would stop updating the whole map while any one of them is not ready.
 */
final class UrlMaps {
  static final String MATCHER_PREFIX = "host-";

  /** Stands for a matcher's default, where a path is expected. */
  private static final String OTHERWISE = "";

  private final Sheet sheet;
  private final Router router;
  private final BackendServices backends;
  private final ObjectNode closed;

  /** What the existing map does, by matcher and path. */
  private final Map<List<String>, ObjectNode> before = new HashMap<>();

  UrlMaps(Sheet sheet, Router router, BackendServices backends) {
    this.sheet = sheet;
    this.router = router;
    this.backends = backends;
    closed = action(backends.empty(), Optional.empty());
    sheet.snapshot.find(name(sheet.site)).ifPresent(map -> remember(map.spec()));
  }

  static String name(Site site) {
    return site.name(CloudKind.URL_MAP, "routes", "");
  }

  Wanted routes(String members) {
    LoadBalancerSpec.DefaultBackend fallback =
        sheet.snapshot.loadBalancer().getSpec().defaultBackend();
    JsonNode otherwise =
        resolve(
                backends.ofDefault(),
                List.of(OTHERWISE, OTHERWISE),
                fallback == null ? "" : fallback.namespace(),
                Optional.empty())
            .orElse(closed)
            .path("service");
    ObjectNode spec = withLists(sheet.site.located().set("defaultService", otherwise));
    for (VirtualHost host : router.hosts().values()) {
      Map<String, ObjectNode> actions = actions(host, route -> true);
      ObjectNode own = actions.remove(OTHERWISE);
      if (own != null || !actions.isEmpty()) {
        addMatcher(spec, host, actions)
            .set("defaultService", own == null ? otherwise : own.path("service"));
      }
    }
    String name = name(sheet.site);
    // Without the object nothing says what the cloud serves now, and it may be serving.
    return Wanted.of(CloudKind.URL_MAP, name, spec)
        .noting(Notes.MEMBERS, members)
        .deferredIf(sheet.snapshot.find(name).isEmpty() && backends.isAnyPending());
  }

  /** Redirects all but the routes for ACME challenges, which a certificate may be waiting for. */
  Wanted redirect(@Nullable Integer code) {
    ObjectNode redirect =
        Specs.object()
            .put("httpsRedirect", true)
            .put("stripQuery", false)
            .put("redirectResponseCode", RedirectCodes.nameOf(code));
    ObjectNode spec = withLists(sheet.site.located().set("defaultUrlRedirect", redirect));
    for (VirtualHost host : router.hosts().values()) {
      Map<String, ObjectNode> actions =
          actions(
              host,
              route -> (route.match().path().stem() + "/").startsWith(Policy.ACME_CHALLENGES));
      if (!actions.isEmpty()) {
        addMatcher(spec, host, actions).set("defaultUrlRedirect", redirect);
      }
    }
    return Wanted.of(CloudKind.URL_MAP, sheet.site.name(CloudKind.URL_MAP, "redirect", ""), spec);
  }

  /** The cloud's patterns for a set of paths. The longest that matches wins there too. */
  static List<String> paths(PathMatch match) {
    String stem = match.path().stem();
    return switch (match.kind()) {
      case EXACT -> List.of(match.path().value());
      case BELOW -> List.of(stem + "/*");
      case PREFIX -> stem.isEmpty() ? List.of("/*") : List.of(stem, stem + "/*");
      case FALLBACK -> List.of(OTHERWISE);
    };
  }

  /** The cloud replaces the pattern up to its star, so the slash before that is put back. */
  static Optional<String> rewrite(Route route, String pattern) {
    return route
        .policy()
        .rewritePrefix()
        .filter(prefix -> !pattern.equals(OTHERWISE))
        .map(prefix -> pattern.endsWith("*") ? prefix.stem() + "/" : prefix.value());
  }

  static ObjectNode service(Site site, String backendService) {
    return Specs.with(
        "backendServiceRef",
        Specs.external(Site.API + site.path("backendServices", backendService)));
  }

  private Map<String, ObjectNode> actions(VirtualHost host, Predicate<Route> included) {
    Map<String, ObjectNode> actions = new TreeMap<>();
    Set<String> taken = new HashSet<>();
    for (Route route : host.routes().stream().filter(included).toList()) {
      for (String path : paths(route.match())) {
        if (taken.add(path)) {
          resolve(
                  backends.of(route),
                  List.of(matcher(host), path),
                  route.table().namespace(),
                  rewrite(route, path))
              .ifPresent(action -> actions.put(path, action));
        }
      }
    }
    return actions;
  }

  /** Empty leaves the path out of the map, as it was. */
  private Optional<ObjectNode> resolve(
      Destination destination, List<String> place, String namespace, Optional<String> rewrite) {
    if (destination instanceof Destination.Ready ready) {
      return Optional.of(action(ready.backendService(), rewrite));
    }
    if (destination instanceof Destination.Closed) {
      return Optional.of(closed);
    }
    // A host that has changed hands must not keep leading to the namespace that had it.
    Optional<ObjectNode> previous =
        Optional.ofNullable(before.get(place))
            .map(action -> leadsTo(action, namespace) ? action : closed);
    return destination instanceof Destination.Pending
        ? previous
        : previous.or(() -> Optional.of(closed));
  }

  private boolean leadsTo(ObjectNode action, String namespace) {
    return Specs.references(action).stream()
        .flatMap(name -> sheet.snapshot.find(name).stream())
        .anyMatch(service -> service.note(Notes.SERVES).equals(namespace));
  }

  private ObjectNode action(String backendService, Optional<String> rewrite) {
    ObjectNode action = Specs.with("service", service(sheet.site, backendService));
    rewrite.ifPresent(
        prefix ->
            action
                .putObject("routeAction")
                .putObject("urlRewrite")
                .put("pathPrefixRewrite", prefix));
    return action;
  }

  private void remember(JsonNode spec) {
    before.put(List.of(OTHERWISE, OTHERWISE), Specs.with("service", spec.path("defaultService")));
    for (JsonNode matcher : spec.path("pathMatcher")) {
      String name = matcher.path("name").asText();
      before.put(List.of(name, OTHERWISE), Specs.with("service", matcher.path("defaultService")));
      for (JsonNode rule : matcher.path("pathRule")) {
        ObjectNode action = rule.deepCopy();
        action.remove("paths");
        rule.path("paths").forEach(path -> before.put(List.of(name, path.asText()), action));
      }
    }
  }

  // Paths with one action share a rule, since the links are most of a map's size.
  private static ObjectNode addMatcher(
      ObjectNode spec, VirtualHost host, Map<String, ObjectNode> actions) {
    spec.withArrayProperty("hostRule")
        .addObject()
        .put("pathMatcher", matcher(host))
        .putArray("hosts")
        .add(host.host().name());
    ObjectNode matcher =
        spec.withArrayProperty("pathMatcher").addObject().put("name", matcher(host));
    Map<ObjectNode, List<String>> paths = new LinkedHashMap<>();
    actions.forEach(
        (path, action) -> paths.computeIfAbsent(action, key -> new ArrayList<>()).add(path));
    ArrayNode rules = matcher.putArray("pathRule");
    paths.forEach(
        (action, those) ->
            rules.add(action.deepCopy().<ObjectNode>set("paths", Specs.strings(those))));
    return matcher;
  }

  private static ObjectNode withLists(ObjectNode spec) {
    spec.putArray("hostRule");
    spec.putArray("pathMatcher");
    return spec;
  }

  private static String matcher(VirtualHost host) {
    return MATCHER_PREFIX + Names.digest(host.host().name(), 16);
  }
}
