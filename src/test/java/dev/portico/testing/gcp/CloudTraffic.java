package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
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

  /** A path rule, or a default in the shape of one. */
  public Optional<JsonNode> action(String address, int port, String host, String target) {
    String path = target.replaceFirst("\\?.*", "");
    return proxy(address, port)
        .map(
            proxy -> {
              JsonNode map = follow(proxy.path("urlMapRef"));
              String name = host.toLowerCase(Locale.ROOT).replaceFirst(":\\d+$", "");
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
    JsonNode service = follow(action.path("service"));
    if (service.path("backend").isEmpty()) {
      return EMPTY;
    }
    return service.has("portName")
        ? service.get("portName").asText()
        : follow(service.path("backend")).path("description").asText();
  }

  private JsonNode follow(JsonNode reference) {
    return cloud.get(reference.findValue("external").asText()).orElseThrow();
  }

  private static Stream<JsonNode> items(JsonNode array) {
    return StreamSupport.stream(array.spliterator(), false);
  }
}
