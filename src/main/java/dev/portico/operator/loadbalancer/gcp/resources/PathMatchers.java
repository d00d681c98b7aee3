package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes and reads a path matcher's rules. It has path rules where those are enough, and otherwise
 * route rules. An action always has the shape that it has in a path rule.
 */
final class PathMatchers {
  static final int MAX_PREDICATES = 1000;
  static final int MAX_REGEXES = 5;

  /** Marks the route rule of a default that is more than a backend service. */
  private static final int LAST = Integer.MAX_VALUE;

  private PathMatchers() {}

  /** Takes the actions in order of precedence. The caller may still have to set the default. */
  static ObjectNode add(ObjectNode spec, String name, Map<MatchRule, ObjectNode> actions) {
    ObjectNode matcher = spec.withArrayProperty("pathMatcher").addObject().put("name", name);
    Map<MatchRule, ObjectNode> rules = new LinkedHashMap<>(actions);
    ObjectNode fallback = rules.get(MatchRule.DEFAULT);
    if (fallback != null && fitsPathRules(MatchRule.DEFAULT, fallback)) {
      rules.remove(MatchRule.DEFAULT);
    }
    if (rules.entrySet().stream().allMatch(rule -> fitsPathRules(rule.getKey(), rule.getValue()))) {
      addPathRules(matcher.putArray("pathRule"), rules);
    } else {
      addRouteRules(matcher.putArray("routeRules"), rules);
    }
    return fallback == null || rules.containsKey(MatchRule.DEFAULT)
        ? matcher
        : matcher.set("defaultService", fallback.path("service"));
  }

  static Map<MatchRule, ObjectNode> read(JsonNode matcher) {
    Map<MatchRule, ObjectNode> actions = new HashMap<>();
    actions.put(MatchRule.DEFAULT, JsonSpecs.with("service", matcher.path("defaultService")));
    for (JsonNode rule : matcher.path("pathRule")) {
      ObjectNode action = rule.<ObjectNode>deepCopy().without("paths");
      rule.path("paths").forEach(path -> actions.put(MatchRule.ofPattern(path.asText()), action));
    }
    for (JsonNode rule : matcher.path("routeRules")) {
      ObjectNode action = rule.<ObjectNode>deepCopy().without(List.of("matchRules", "priority"));
      if (rule.has("service")) {
        action.set("service", JsonSpecs.backendService(rule.path("service").asText()));
      }
      boolean isDefault = rule.path("priority").asInt() == LAST;
      rule.path("matchRules")
          .forEach(
              match -> actions.put(isDefault ? MatchRule.DEFAULT : new MatchRule(match), action));
    }
    return actions;
  }

  static boolean fitsPathRules(MatchRule match, ObjectNode action) {
    if (!action.has("service") || action.has("headerAction")) {
      return false;
    }
    return match.equals(MatchRule.DEFAULT)
        ? !action.has("routeAction")
        : match.isPlain() && !action.path("routeAction").has("corsPolicy");
  }

  /** The most that it adds to a matcher of route rules. */
  static int routeRuleBytes(MatchRule match, ObjectNode action) {
    return routeRule(match, action, LAST).toString().length() + 1;
  }

  // Paths with one action share a rule, since the links are most of a map's size.
  private static void addPathRules(ArrayNode rules, Map<MatchRule, ObjectNode> actions) {
    Map<ObjectNode, List<String>> paths = new LinkedHashMap<>();
    actions.entrySet().stream()
        .sorted(Map.Entry.comparingByKey(Comparator.comparing(MatchRule::pattern)))
        .forEach(
            each ->
                paths
                    .computeIfAbsent(each.getValue(), key -> new ArrayList<>())
                    .add(each.getKey().pattern()));
    paths.forEach(
        (action, those) ->
            rules.add(action.deepCopy().<ObjectNode>set("paths", JsonSpecs.strings(those))));
  }

  // The first that matches wins, so only neighbours can share a rule.
  private static void addRouteRules(ArrayNode rules, Map<MatchRule, ObjectNode> actions) {
    ObjectNode previous = null;
    for (Map.Entry<MatchRule, ObjectNode> each : actions.entrySet()) {
      if (each.getKey().equals(MatchRule.DEFAULT)) {
        rules.add(routeRule(each.getKey(), each.getValue(), LAST));
      } else if (each.getValue().equals(previous)) {
        rules.path(rules.size() - 1).withArrayProperty("matchRules").add(each.getKey().json());
      } else {
        rules.add(routeRule(each.getKey(), each.getValue(), rules.size() + 1));
      }
      previous = each.getValue();
    }
  }

  private static ObjectNode routeRule(MatchRule match, ObjectNode action, int priority) {
    ObjectNode rule = JsonSpecs.object().put("priority", priority);
    rule.putArray("matchRules")
        .add((match.equals(MatchRule.DEFAULT) ? MatchRule.ALL : match).json());
    rule.setAll(action);
    // Here alone Config Connector takes a bare link, and no reference.
    return action.has("service")
        ? rule.set("service", action.at("/service/backendServiceRef/external"))
        : rule;
  }
}
