package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.routing.PathMatch;
import dev.portico.routing.RequestCondition;
import java.util.List;

/** The requests that one entry of a path matcher takes, as a route rule's matchRules has it. */
record MatchRule(JsonNode json) {
  /** Whatever the other entries leave. */
  static final MatchRule DEFAULT = new MatchRule(JsonSpecs.object());

  static final MatchRule ALL = prefix("/");

  private static final String EXACT = "fullPathMatch";
  private static final String PREFIX = "prefixMatch";
  private static final String REGEX = "regexMatch";

  static MatchRule prefix(String text) {
    return new MatchRule(JsonSpecs.object().put(PREFIX, text));
  }

  /** From a path rule's pattern. */
  static MatchRule ofPattern(String pattern) {
    return pattern.endsWith("*")
        ? prefix(pattern.substring(0, pattern.length() - 1))
        : new MatchRule(JsonSpecs.object().put(EXACT, pattern));
  }

  static List<MatchRule> of(PathMatch match) {
    String stem = match.path().stem();
    return switch (match.kind()) {
      case EXACT -> List.of(ofPattern(match.text()));
      case BELOW -> List.of(prefix(stem + "/"));
      case PREFIX -> stem.isEmpty() ? List.of(ALL) : List.of(ofPattern(stem), prefix(stem + "/"));
      case STRING_PREFIX -> List.of(prefix(match.text()));
      case PATTERN -> List.of(new MatchRule(JsonSpecs.object().put(REGEX, match.text())));
      case FALLBACK -> List.of(DEFAULT);
    };
  }

  MatchRule and(List<RequestCondition> conditions) {
    if (conditions.isEmpty()) {
      return this;
    }
    ObjectNode rule = (equals(DEFAULT) ? ALL : this).json.deepCopy();
    for (RequestCondition condition : conditions) {
      String name = condition.name();
      switch (condition.part()) {
        case METHOD -> header(rule, ":method").put("exactMatch", name);
        case HEADER -> value(header(rule, name.equals("host") ? ":authority" : name), condition);
        case QUERY ->
            value(
                rule.withArrayProperty("queryParameterMatches").addObject().put("name", name),
                condition);
        case COOKIE -> throw new IllegalArgumentException("A URL map cannot match a cookie");
      }
    }
    return new MatchRule(rule);
  }

  /** Whether a path rule can say the same. */
  boolean isPlain() {
    return json.size() == 1 && (isExact() || json.path(PREFIX).asText().endsWith("/"));
  }

  boolean isExact() {
    return json.has(EXACT);
  }

  /** For a plain one, the path rule's pattern. */
  String pattern() {
    return isExact() ? json.path(EXACT).asText() : json.path(PREFIX).asText() + "*";
  }

  /** Whether both are plain, and this takes all of the other's requests. */
  boolean covers(MatchRule other) {
    return isPlain()
        && !isExact()
        && other.isPlain()
        && other.pattern().startsWith(json.path(PREFIX).asText());
  }

  /** As the cloud counts them against its limit. */
  int predicates() {
    return 1 + json.path("headerMatches").size() + json.path("queryParameterMatches").size();
  }

  int regexes() {
    return json.findValues(REGEX).size();
  }

  private static ObjectNode header(ObjectNode rule, String name) {
    return rule.withArrayProperty("headerMatches").addObject().put("headerName", name);
  }

  private static void value(ObjectNode match, RequestCondition condition) {
    condition.value().ifPresent(text -> match.put("exactMatch", text));
    condition.pattern().ifPresent(regex -> match.put(REGEX, regex.text()));
    if (condition.value().isEmpty() && condition.pattern().isEmpty()) {
      match.put("presentMatch", true);
    }
  }
}
