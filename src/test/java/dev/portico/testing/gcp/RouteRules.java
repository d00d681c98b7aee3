package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.routing.HttpRequest;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** What the cloud accepts in a path matcher's routeRules, and which of them takes a request. */
final class RouteRules {
  private final boolean regional;
  private final BiConsumer<Boolean, String> require;

  RouteRules(boolean regional, BiConsumer<Boolean, String> require) {
    this.regional = regional;
    this.require = require;
  }

  /** The rule with the lowest priority number that matches, with only the match that did. */
  static Optional<JsonNode> route(JsonNode matcher, HttpRequest request) {
    return items(matcher.path("routeRules"))
        .sorted(Comparator.comparingInt(rule -> rule.path("priority").asInt()))
        .flatMap(
            rule ->
                items(rule.path("matchRules"))
                    .filter(match -> matches(match, request))
                    .map(match -> rule.<ObjectNode>deepCopy().<JsonNode>set("matchRules", match)))
        .findFirst();
  }

  void validate(JsonNode matcher) {
    JsonNode rules = matcher.path("routeRules");
    require.accept(
        rules.isEmpty() || matcher.path("pathRule").isEmpty(), "a matcher has both kinds of rule");
    int last = -1;
    int predicates = 0;
    for (JsonNode rule : rules) {
      require.accept(rule.path("priority").asInt(-1) > last, "priorities must rise");
      last = rule.path("priority").asInt();
      require.accept(!rule.path("matchRules").isEmpty(), "a route rule has no match");
      for (JsonNode match : rule.path("matchRules")) {
        predicates +=
            1 + match.path("headerMatches").size() + match.path("queryParameterMatches").size();
        validateMatch(match, rule);
      }
      validateAction(rule);
      validateHeaders(rule.path("headerAction"));
    }
    require.accept(predicates <= 1000, "a matcher has too many predicates");
    List<String> regexes = rules.findValuesAsText("regexMatch");
    require.accept(regexes.size() <= (regional ? 5 : 0), "too many regular expressions");
    require.accept(
        regexes.stream().allMatch(regex -> regex.length() <= 250),
        "a regular expression is too long");
  }

  private void validateMatch(JsonNode match, JsonNode rule) {
    require.accept(
        count(match, "prefixMatch", "fullPathMatch", "regexMatch") == 1, "a match needs one path");
    require.accept(
        match.path("prefixMatch").asText("/").matches("/.{0,1023}"), "a prefix is invalid");
    Stream.concat(items(match.path("headerMatches")), items(match.path("queryParameterMatches")))
        .forEach(
            each ->
                require.accept(
                    count(each, "exactMatch", "regexMatch", "presentMatch") == 1,
                    "a condition needs one test"));
    require.accept(
        !match.has("regexMatch") || !rule.path("routeAction").has("urlRewrite"),
        "a regular expression has no prefix to rewrite");
    require.accept(
        match.has("prefixMatch") || !rule.path("urlRedirect").has("prefixRedirect"),
        "prefixRedirect needs prefixMatch");
  }

  private void validateAction(JsonNode rule) {
    JsonNode action = rule.path("routeAction");
    JsonNode weighted = action.path("weightedBackendServices");
    require.accept(
        count(rule, "service", "urlRedirect") + (weighted.isEmpty() ? 0 : 1) == 1,
        "a route rule needs one destination");
    require.accept(!rule.path("service").isObject(), "a route rule's service is a link");
    require.accept(count(rule, "urlRedirect", "routeAction") < 2, "a redirect has no routeAction");
    require.accept(
        count(rule.path("urlRedirect"), "pathRedirect", "prefixRedirect") < 2,
        "a redirect has two paths");
    require.accept(
        regional || (!rule.has("headerAction") && action.size() == count(action, "urlRewrite")),
        "a classic load balancer can only rewrite");
    require.accept(
        rule.findValue("allowOriginRegexes") == null
            && rule.findValue("pathTemplateRewrite") == null,
        "this scheme lacks a field");
    require.accept(
        weighted.size() <= 10
            && items(weighted).allMatch(each -> each.path("weight").asInt() <= 1000),
        "too many or too large weights");
  }

  private void validateHeaders(JsonNode action) {
    for (String side : List.of("request", "response")) {
      Set<String> names = new HashSet<>();
      JsonNode added = action.path(side + "HeadersToAdd");
      Stream.concat(
              added.findValuesAsText("headerName").stream(),
              items(action.path(side + "HeadersToRemove")).map(JsonNode::asText))
          .map(name -> name.toLowerCase(Locale.ROOT))
          .forEach(
              name ->
                  require.accept(
                      names.add(name)
                          && !name.matches("host|authority|x-user-ip|x-(google|goog-|gfe|amz-).*"),
                      "header " + name + " is reserved or repeated"));
      require.accept(
          added.findValuesAsText("headerValue").stream()
              .allMatch(value -> value.matches("([^{}]|\\{\\{|}})++")),
          "a header's value is empty, or has a lone brace");
    }
  }

  private static boolean matches(JsonNode match, HttpRequest request) {
    String[] target = request.target().split("\\?", 2);
    return accepts(match, target[0])
        && items(match.path("headerMatches"))
            .allMatch(
                each ->
                    header(request, each.path("headerName").asText())
                        .filter(value -> accepts(each, value))
                        .isPresent())
        && items(match.path("queryParameterMatches"))
            .allMatch(
                each ->
                    Stream.of(target.length == 2 ? target[1].split("&", -1) : new String[0])
                        .map(pair -> pair.split("=", 2))
                        .filter(pair -> pair[0].equals(each.path("name").asText()))
                        .limit(1)
                        .anyMatch(pair -> accepts(each, pair.length == 2 ? pair[1] : "")));
  }

  /** The cloud joins a header's lines. */
  private static Optional<String> header(HttpRequest request, String name) {
    return switch (name) {
      case ":method" -> Optional.of(request.method());
      case ":authority" -> Optional.of(request.host());
      default ->
          Optional.ofNullable(request.headers().get(name)).map(lines -> String.join(",", lines));
    };
  }

  private static boolean accepts(JsonNode test, String value) {
    if (test.has("regexMatch")) {
      return value.matches(test.get("regexMatch").asText());
    }
    if (test.has("prefixMatch")) {
      return value.startsWith(test.get("prefixMatch").asText());
    }
    return test.path("presentMatch").asBoolean()
        || value.equals(
            test.path(test.has("exactMatch") ? "exactMatch" : "fullPathMatch").asText());
  }

  private static long count(JsonNode node, String... fields) {
    return Stream.of(fields).filter(node::has).count();
  }

  private static Stream<JsonNode> items(JsonNode array) {
    return StreamSupport.stream(array.spliterator(), false);
  }
}
