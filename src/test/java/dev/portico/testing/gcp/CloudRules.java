package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the cloud, or Config Connector's webhook, refuses in a single resource. */
final class CloudRules {
  private static final Map<String, List<String>> IMMUTABLE =
      Map.of(
          "addresses", List.of("addressType", "ipVersion", "purpose", "subnetworkRef"),
          "instanceGroups", List.of("networkRef"),
          "backendServices", List.of("loadBalancingScheme"),
          "sslCertificates", List.of("certificate", "privateKey", "managed", "type"),
          "forwardingRules",
              List.of(
                  "ipAddress",
                  "portRange",
                  "ipProtocol",
                  "loadBalancingScheme",
                  "networkRef",
                  "subnetworkRef"),
          "firewalls", List.of("direction"));
  private static final List<String> GLOBAL_ONLY =
      List.of("customRequestHeaders", "customResponseHeaders", "securityPolicyRef");

  private final List<String> faults = new ArrayList<>();

  private CloudRules() {}

  /** There is no state before a creation. */
  static Optional<String> fault(String path, ObjectNode before, ObjectNode after) {
    CloudRules rules = new CloudRules();
    String collection = FakeCloud.collection(path);
    boolean regional = path.contains("/regions/");
    rules.require(path.matches(".*/[a-z]([-a-z0-9]{0,61}[a-z0-9])?"), "the name is invalid");
    if (before != null) {
      List<String> fixed =
          regional && collection.equals("targetHttpsProxies")
              ? List.of("sslPolicyRef")
              : IMMUTABLE.getOrDefault(collection, List.of());
      fixed.forEach(
          field ->
              rules.require(before.path(field).equals(after.path(field)), field + " is immutable"));
    }
    switch (collection) {
      case "healthChecks" -> rules.check(after);
      case "backendServices" -> rules.backendService(after, regional);
      case "urlMaps" -> rules.urlMap(after, regional);
      case "targetHttpsProxies" ->
          rules.require(
              after.path("sslCertificates").size() >= 1
                  && after.path("sslCertificates").size() <= 15,
              "it needs 1 to 15 certificates");
      case "instanceGroups" ->
          rules.require(
              before == null
                  || after.path("instances").findValuesAsText("external").stream()
                      .allMatch(link -> link.startsWith("https://")),
              "instances need full links");
      case "firewalls" -> rules.firewall(path, after);
      case "forwardingRules" ->
          rules.require(
              !regional || after.has("subnetworkRef"),
              "a network in custom mode needs a subnetwork");
      default -> {}
    }
    return rules.faults.stream().findFirst();
  }

  private void firewall(String path, ObjectNode rule) {
    require(rule.at("/allow/0/ports").size() <= 100, "too many ports");
    require(
        rule.at("/networkRef/external")
            .asText()
            .contains(path.substring(0, path.indexOf("/global/") + 1)),
        "the network is in another project");
  }

  private void check(ObjectNode check) {
    List<JsonNode> blocks =
        check.properties().stream()
            .filter(field -> field.getKey().endsWith("HealthCheck"))
            .map(Map.Entry::getValue)
            .toList();
    require(blocks.size() == 1, "it needs exactly one kind of check");
    require(
        check.path("timeoutSec").asInt() <= check.path("checkIntervalSec").asInt(),
        "the timeout exceeds the interval");
    blocks.forEach(
        block ->
            require(
                block.has("port")
                    != block.path("portSpecification").asText().equals("USE_SERVING_PORT"),
                "port and portSpecification disagree"));
  }

  private void backendService(ObjectNode service, boolean regional) {
    require(
        regional || !service.path("protocol").asText().equals("H2C"),
        "a classic load balancer has no H2C");
    require(service.path("healthChecks").size() == 1, "it needs exactly one health check");
    require(
        service
            .path("loadBalancingScheme")
            .asText()
            .equals(regional ? "INTERNAL_MANAGED" : "EXTERNAL"),
        "the scheme does not suit HTTP");
    require(!regional || GLOBAL_ONLY.stream().noneMatch(service::has), "a field is global only");
    require(
        !service.has("iap") || !service.path("enableCdn").asBoolean(),
        "IAP and CDN exclude each other");
    require(
        !service.at("/cdnPolicy/cacheMode").asText().equals("USE_ORIGIN_HEADERS")
            || service.at("/cdnPolicy/defaultTtl").isMissingNode(),
        "this cache mode takes no lifetimes");
    for (JsonNode backend : service.path("backend")) {
      require(
          backend.path("balancingMode").asText().equals("RATE") && backend.has("capacityScaler"),
          "a backend needs a mode and a capacity");
      require(
          backend.path("group").has("instanceGroupRef") == service.has("portName"),
          "portName goes with instance groups");
    }
  }

  private void urlMap(ObjectNode map, boolean regional) {
    require(
        map.has("defaultService") != map.has("defaultUrlRedirect"), "it needs exactly one default");
    require(map.toString().length() <= (regional ? 1024 : 64) * 1024, "it is too large");
    Set<String> matchers = new HashSet<>();
    for (JsonNode matcher : map.path("pathMatcher")) {
      require(matchers.add(matcher.path("name").asText()), "two matchers have one name");
      require(
          matcher.has("defaultService") != matcher.has("defaultUrlRedirect"),
          "a matcher needs exactly one default");
      new RouteRules(regional, this::require).validate(matcher);
      Set<String> paths = new HashSet<>();
      matcher
          .findValues("paths")
          .forEach(
              list ->
                  list.forEach(
                      path ->
                          require(
                              path.asText().matches("/[^*?#]*|(/[^*?#]*)?/\\*")
                                  && paths.add(path.asText()),
                              "path " + path + " is invalid or repeated")));
      require(paths.size() <= 1000, "a matcher has too many paths");
    }
    Set<String> hosts = new HashSet<>();
    for (JsonNode rule : map.path("hostRule")) {
      require(matchers.contains(rule.path("pathMatcher").asText()), "a host rule has no matcher");
      rule.path("hosts")
          .forEach(host -> require(hosts.add(host.asText()), "host " + host + " is repeated"));
    }
  }

  private void require(boolean holds, String fault) {
    if (!holds) {
      faults.add("Error 400: " + fault + ", invalid");
    }
  }
}
