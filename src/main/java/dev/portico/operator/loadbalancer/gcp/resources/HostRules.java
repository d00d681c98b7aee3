package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.Route;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Adds host rules and path matchers to a URL map, within the cloud's limit on its size. */
final class HostRules {
  /** The matcher that all hosts without a route share. */
  private static final String UNROUTED = RouteActions.MATCHER_PREFIX + "unrouted";

  private final CloudPlanBuilder builder;
  private final CloudHosts hosts;
  private final RouteActions routeActions;

  HostRules(CloudPlanBuilder builder, CloudHosts hosts, RouteActions routeActions) {
    this.builder = builder;
    this.hosts = hosts;
    this.routeActions = routeActions;
  }

  /** Gives a rule to each host that the cloud would otherwise treat differently. */
  void addHosts(ObjectNode spec, Predicate<Route> included, String field, JsonNode otherwise) {
    Map<Host, Map<MatchRule, ObjectNode>> actionsByHost = new TreeMap<>();
    Set<Host> uncounted = new HashSet<>();
    Set<Host> reserved = new HashSet<>();
    for (Host host : hosts.all()) {
      List<Route> routes = hosts.routes(host).stream().filter(included).toList();
      Map<MatchRule, ObjectNode> actions = routeActions.actions(routes);
      Map<MatchRule, ObjectNode> inherited =
          CloudHosts.broader(host).stream()
              .flatMap(each -> Stream.ofNullable(actionsByHost.get(each)))
              .findFirst()
              .orElse(Map.of());
      boolean own = routes.stream().anyMatch(route -> route.host().equals(host));
      // While all of a new host's backends are on their way, its own namespace goes on serving it.
      boolean waits =
          own
              && actions.isEmpty()
              && inherited.values().stream()
                  .allMatch(
                      action -> routeActions.leadsTo(action, routes.get(0).table().namespace()));
      if (!waits && (own || !actions.equals(inherited))) {
        actionsByHost.put(host, actions);
        if (actions.isEmpty() || routes.stream().anyMatch(route -> !route.host().equals(host))) {
          uncounted.add(host);
          if (!actions.values().containsAll(inherited.values())
              && !hosts.refused().contains(host)) {
            reserved.add(host);
          }
        }
      }
    }
    actionsByHost.keySet().stream()
        .filter(host -> !uncounted.contains(host))
        .forEach(
            host -> addHost(spec, host, requireNonNull(actionsByHost.get(host)), field, otherwise));
    actionsByHost.keySet().retainAll(uncounted);
    addAsRoomAllows(spec, actionsByHost, reserved, field, otherwise);
  }

  /**
   * Inherited routes and a refused member's hosts count against no member's quota, so they are
   * added only while the map has room.
   *
   * @param reserved hosts whose names have room reserved. They are closed if their routes do not
   *     fit.
   */
  private void addAsRoomAllows(
      ObjectNode spec,
      Map<Host, Map<MatchRule, ObjectNode>> actionsByHost,
      Set<Host> reserved,
      String field,
      JsonNode otherwise) {
    int room =
        QuotaUsage.maxKilobytes(builder.scope) * 1024
            - QuotaUsage.CHECKS_BYTES
            - QuotaUsage.UNROUTED_BYTES
            - reserved.stream().mapToInt(host -> QuotaUsage.nameBytes(builder.scope, host)).sum()
            - spec.toString().length();
    List<Host> unrouted = new ArrayList<>();
    for (Host host :
        actionsByHost.keySet().stream()
            .sorted(
                Comparator.comparing((Host each) -> requireNonNull(actionsByHost.get(each)).size())
                    .thenComparing(Host::name))
            .toList()) {
      Map<MatchRule, ObjectNode> actions = requireNonNull(actionsByHost.get(host));
      int reservedBytes = reserved.contains(host) ? QuotaUsage.nameBytes(builder.scope, host) : 0;
      int bytes = QuotaUsage.nameBytes(builder.scope, host);
      if (!actions.isEmpty()) {
        ObjectNode alone = JsonSpecs.object();
        addHost(alone, host, actions, field, otherwise);
        bytes = alone.toString().length();
      }
      if (bytes - reservedBytes > Math.max(room, 0)
          || actions.keySet().stream().mapToInt(MatchRule::predicates).sum()
              > PathMatchers.MAX_PREDICATES) {
        reportNoRoom(host, reservedBytes > 0);
        if (reservedBytes > 0) {
          unrouted.add(host);
        }
        continue;
      }
      room -= bytes - reservedBytes;
      if (actions.isEmpty()) {
        unrouted.add(host);
      } else {
        addHost(spec, host, actions, field, otherwise);
      }
    }
    unrouted.forEach(host -> addHost(spec, host, Map.of(), field, otherwise));
  }

  private void reportNoRoom(Host host, boolean isClosed) {
    builder.report(
        CloudPlanBuilder.LOAD_BALANCER,
        Reason.LIMIT_EXCEEDED.at(
            ObjectField.of(builder.snapshot.loadBalancer(), ""),
            "the URL map has no room for a rule for "
                + host.describe()
                + (isClosed ? ", so it is not served" : ", so a broader host gets its requests"),
            "Move some Ingresses to another load balancer"));
  }

  private void addHost(
      ObjectNode spec,
      Host host,
      Map<MatchRule, ObjectNode> actions,
      String field,
      JsonNode otherwise) {
    String name = actions.isEmpty() ? UNROUTED : RouteActions.matcher(host);
    JsonNode last = spec.path("hostRule").path(spec.path("hostRule").size() - 1);
    if (!last.path("pathMatcher").asText().equals(name)) {
      ObjectNode matcher = PathMatchers.add(spec, name, actions);
      if (!matcher.has("defaultService")) {
        matcher.set(field, otherwise);
      }
      last = spec.withArrayProperty("hostRule").addObject().put("pathMatcher", name);
    }
    ArrayNode names = last.withArrayProperty("hosts");
    patterns(builder.scope, host).forEach(names::add);
  }

  /** Unlike the classic load balancer, the internal one compares the Host header's port too. */
  static List<String> patterns(CloudScope scope, Host host) {
    return scope.isRegional() && !host.isAny()
        ? List.of(host.name(), host.name() + ":80", host.name() + ":443")
        : List.of(host.name());
  }
}
