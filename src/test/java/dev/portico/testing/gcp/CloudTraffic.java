package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.routing.HttpRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Works out where the cloud would send a request. Nothing is sent. */
public record CloudTraffic(FakeCloud cloud) {
  public static final String REFUSED = "refused";
  public static final String EMPTY = "empty";

  /**
   * The backend as "namespace/service:port" or, behind instance groups, as its named port. Or else
   * the redirect's code name, {@link #EMPTY} or {@link #REFUSED}.
   */
  public String answer(String address, int port, String host, String path) {
    synchronized (cloud) {
      return action(address, port, host, path).map(this::describe).orElse(REFUSED);
    }
  }

  public JsonNode backendService(String address, int port, String host, String path) {
    return follow(action(address, port, host, path).orElseThrow().path("service"));
  }

  public Optional<JsonNode> proxy(String address, int port) {
    return cloud.all("forwardingRules").values().stream()
        .filter(
            rule ->
                rule.path("portRange").asText().equals(port + "-" + port)
                    && follow(rule.path("ipAddress")).path("address").asText().equals(address))
        .map(rule -> follow(rule.path("target")))
        .findFirst();
  }

  /** In the proxy's order: the PEM text of one from a Secret, and otherwise its name. */
  public List<String> certificates(String address) {
    synchronized (cloud) {
      return proxy(address, 443).stream()
          .flatMap(proxy -> proxy.path("sslCertificates").findValuesAsText("external").stream())
          .map(
              link ->
                  cloud
                      .get(link)
                      .orElseThrow()
                      .at("/certificate/value")
                      .asText(link.substring(link.lastIndexOf('/') + 1)))
          .toList();
    }
  }

  public Optional<JsonNode> action(String address, int port, String host, String target) {
    return action(address, port, HttpRequest.get(host, target));
  }

  /**
   * What becomes of a request without TLS: a redirect's code name and location, or the backends as
   * {@link #answer} has them and, unless none serves, the path that they get.
   */
  public String outcome(String address, HttpRequest request) {
    JsonNode rule = action(address, 80, request).orElseThrow();
    String path = request.path().sent();
    JsonNode redirect = rule.path("urlRedirect");
    if (redirect.isMissingNode()) {
      String backends = describe(rule);
      return backends.equals(EMPTY)
          ? EMPTY
          : backends
              + " "
              + replaced(rule, path, rule.at("/routeAction/urlRewrite/pathPrefixRewrite"));
    }
    return describe(rule)
        + (redirect.path("httpsRedirect").asBoolean() ? " https://" : " http://")
        + redirect.path("hostRedirect").asText(request.host())
        + redirect
            .path("pathRedirect")
            .asText(replaced(rule, path, redirect.path("prefixRedirect")))
        + (redirect.path("stripQuery").asBoolean() ? "" : request.query());
  }

  private static String replaced(JsonNode rule, String path, JsonNode replacement) {
    if (replacement.isMissingNode()) {
      return path;
    }
    int matched =
        rule.has("paths")
            ? items(rule.path("paths"))
                .map(JsonNode::asText)
                .filter(each -> each.endsWith("*") || each.equals(path))
                .map(each -> each.replace("*", ""))
                .filter(path::startsWith)
                .mapToInt(String::length)
                .max()
                .orElseThrow()
            : rule.at("/matchRules/prefixMatch").asText(path).length();
    return replacement.asText() + path.substring(matched);
  }

  /** A path rule or route rule, or a default in the shape of one. */
  public Optional<JsonNode> action(String address, int port, HttpRequest request) {
    String host = request.host();
    String path = request.target().replaceFirst("\\?.*", "");
    return proxy(address, port)
        .map(
            proxy -> {
              JsonNode map = follow(proxy.path("urlMapRef"));
              // Only the classic load balancer ignores a port in the Host header.
              String name =
                  host.toLowerCase(Locale.ROOT)
                      .replaceFirst(
                          proxy.path("urlMapRef").toString().contains("/regions/") ? "$" : ":\\d+$",
                          "");
              JsonNode matcher =
                  best(
                          map.path("hostRule"),
                          "hosts",
                          name,
                          pattern -> pattern.startsWith("*") && name.endsWith(pattern.substring(1)))
                      .flatMap(
                          rule ->
                              items(map.path("pathMatcher"))
                                  .filter(
                                      each -> each.path("name").equals(rule.path("pathMatcher")))
                                  .findFirst())
                      .orElse(map);
              return best(
                      matcher.path("pathRule"),
                      "paths",
                      path,
                      pattern ->
                          pattern.endsWith("*")
                              && path.startsWith(pattern.substring(0, pattern.length() - 1)))
                  .or(() -> RouteRules.route(matcher, request))
                  .orElseGet(
                      () -> {
                        ObjectNode rule = JsonNodeFactory.instance.objectNode();
                        return matcher.has("defaultService")
                            ? rule.set("service", matcher.get("defaultService"))
                            : rule.set("urlRedirect", matcher.get("defaultUrlRedirect"));
                      });
            });
  }

  /** An exact match, or else the longest pattern. */
  private static Optional<JsonNode> best(
      JsonNode rules, String field, String text, Predicate<String> matches) {
    return items(rules)
        .flatMap(rule -> items(rule.path(field)).map(pattern -> Map.entry(pattern.asText(), rule)))
        .filter(entry -> entry.getKey().equals(text) || matches.test(entry.getKey()))
        .max(
            Comparator.comparingInt(
                entry -> entry.getKey().equals(text) ? Integer.MAX_VALUE : entry.getKey().length()))
        .map(Map.Entry::getValue);
  }

  private String describe(JsonNode action) {
    if (action.has("urlRedirect")) {
      return action.at("/urlRedirect/redirectResponseCode").asText();
    }
    JsonNode weighted = action.at("/routeAction/weightedBackendServices");
    return weighted.isEmpty()
        ? backend(action.path("service"))
        : items(weighted)
            .map(each -> backend(each) + "=" + each.path("weight"))
            .collect(Collectors.joining(","));
  }

  private String backend(JsonNode reference) {
    JsonNode service = follow(reference);
    if (service.path("backend").isEmpty()) {
      return EMPTY;
    }
    return service.has("portName")
        ? service.get("portName").asText()
        : follow(service.path("backend")).path("description").asText();
  }

  private JsonNode follow(JsonNode reference) {
    return cloud
        .get((reference.isTextual() ? reference : reference.findValue("external")).asText())
        .orElseThrow();
  }

  private static Stream<JsonNode> items(JsonNode array) {
    return StreamSupport.stream(array.spliterator(), false);
  }
}
