package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A Compute Engine project in memory. Resources are known by their path, such as
 * projects/P/global/urlMaps/N. Its addresses come from reserved ranges, and serve nothing.
 */
public final class FakeCloud {
  public static final String PROJECT = "test-project";
  static final String API = "https://www.googleapis.com/compute/v1/";

  private static final Pattern NOT_MODELLED =
      Pattern.compile(".*/(networks|subnetworks|instances)/[^/]+|[^/]*");

  private final Map<String, ObjectNode> resources = new TreeMap<>();
  private final Map<String, Integer> quotas = new HashMap<>();
  private final List<String> journal = new ArrayList<>();
  private final List<String> mistakes = new ArrayList<>();
  private final Map<String, Instant> inUrlMapSince = new HashMap<>();
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private int addresses;

  /** The cloud's answer to a request that it does not carry out. */
  static final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Refusal(String message) {
      super(message);
    }
  }

  public static String global(String collection, String name) {
    return "projects/" + PROJECT + "/global/" + collection + "/" + name;
  }

  /** As a user would make it, with gcloud. */
  public synchronized void seed(String path) {
    ObjectNode state = JsonNodeFactory.instance.objectNode();
    if (path.contains("/addresses/")) {
      state
          .put("addressType", path.contains("/global/") ? "EXTERNAL" : "INTERNAL")
          .put("address", nextAddress(false))
          .put("labels", "owner=user");
    }
    resources.putIfAbsent(path, state);
  }

  /** An internal address, which only forwarding rules in its subnet can have. */
  public synchronized void seed(String path, String subnet) {
    seed(path);
    resources.get(path).put("subnet", subnet);
  }

  public synchronized Instant now() {
    return now;
  }

  synchronized void advanceTo(Instant later) {
    now = later;
  }

  /** The cloud checks a backend service's health only while a URL map has it. */
  public synchronized Duration checkedFor(String backendService) {
    return Duration.between(inUrlMapSince.getOrDefault(path(backendService), now), now);
  }

  /** Leaves room for so many more. */
  public synchronized void limit(String collection, int room) {
    quotas.put(collection, all(collection).size() + room);
  }

  public synchronized void lift(String collection) {
    quotas.remove(collection);
  }

  public synchronized Optional<ObjectNode> get(String link) {
    return Optional.ofNullable(resources.get(path(link)));
  }

  public synchronized Map<String, ObjectNode> all(String collection) {
    Map<String, ObjectNode> those = new TreeMap<>(resources);
    those.keySet().removeIf(path -> !collection(path).equals(collection));
    return those;
  }

  /** The paths of what Portico made. */
  public synchronized List<String> made() {
    return resources.keySet().stream().filter(path -> path.contains("/portico-")).toList();
  }

  /** Each change so far, as "create PATH", "update PATH" or "delete PATH". */
  public synchronized List<String> journal() {
    return List.copyOf(journal);
  }

  /** The refusals that only a fault in Portico can cause. */
  public synchronized List<String> mistakes() {
    return List.copyOf(mistakes);
  }

  /** Creates, adopts or updates. What the spec leaves out keeps its value. */
  synchronized ObjectNode put(String path, ObjectNode spec) {
    ObjectNode before = resources.get(path);
    ObjectNode after = before == null ? spec.deepCopy() : overlay(before.deepCopy(), spec);
    CloudRules.fault(path, before, after)
        .ifPresent(
            fault -> {
              throw mistake(path, fault);
            });
    for (String link : links(after)) {
      if (!resources.containsKey(link)) {
        String fault = "Error 404: The resource '" + link + "' was not found, notFound";
        throw link.contains("/portico-") ? mistake(path, fault) : new Refusal(fault);
      }
    }
    if (before == null) {
      admit(path, after);
    }
    if (!after.equals(before)) {
      journal.add((before == null ? "create " : "update ") + path);
      resources.put(path, after);
      if (collection(path).equals("urlMaps")) {
        links(after).forEach(link -> inUrlMapSince.putIfAbsent(link, now));
      }
    }
    return after;
  }

  synchronized void delete(String path) {
    resources.forEach(
        (user, state) -> {
          if (links(state).contains(path)) {
            throw mistake(
                path,
                "Error 400: it is already being used by '"
                    + user
                    + "', resourceInUseByAnotherResource");
          }
        });
    if (resources.remove(path) != null) {
      journal.add("delete " + path);
    }
  }

  synchronized Refusal mistake(String path, String fault) {
    if (!mistakes.contains(path + ": " + fault)) {
      mistakes.add(path + ": " + fault);
    }
    return new Refusal(fault);
  }

  static String collection(String path) {
    String[] parts = path.split("/", -1);
    return parts[parts.length - 2];
  }

  private void admit(String path, ObjectNode state) {
    String collection = collection(path);
    if (quotas.containsKey(collection) && all(collection).size() >= quotas.get(collection)) {
      throw new Refusal("Error 403: Quota '" + collection + "' exceeded, quotaExceeded");
    }
    if (collection.equals("addresses")) {
      state.put("address", nextAddress(state.path("ipVersion").asText().equals("IPV6")));
    }
    if (collection.equals("forwardingRules")) {
      JsonNode subnet =
          get(state.at("/ipAddress/addressRef/external").asText()).orElseThrow().path("subnet");
      if (!state.at("/subnetworkRef/external").asText().endsWith(subnet.asText())) {
        throw new Refusal("Error 400: the IP address is outside the subnetwork, invalid");
      }
    }
    if (collection.equals("forwardingRules")
        && all(collection).values().stream()
            .anyMatch(
                other ->
                    other.get("ipAddress").equals(state.get("ipAddress"))
                        && other.get("portRange").equals(state.get("portRange")))) {
      throw new Refusal(
          "Error 400: Specified IP address is in-use and would result in a conflict, invalid");
    }
  }

  private String nextAddress(boolean ipv6) {
    addresses++;
    return ipv6
        ? "2001:db8::" + addresses
        : "198.19." + (addresses >> 8) + "." + (addresses & 0xff);
  }

  private static List<String> links(JsonNode state) {
    return Stream.concat(
            state.findValuesAsText("external").stream(),
            state.findValues("service").stream().filter(JsonNode::isTextual).map(JsonNode::asText))
        .map(FakeCloud::path)
        .filter(link -> !NOT_MODELLED.matcher(link).matches())
        .toList();
  }

  private static String path(String link) {
    return link.replace(API, "");
  }

  private static ObjectNode overlay(ObjectNode live, JsonNode spec) {
    for (Map.Entry<String, JsonNode> field : spec.properties()) {
      if (field.getValue().isObject() && live.get(field.getKey()) instanceof ObjectNode block) {
        overlay(block, field.getValue());
      } else {
        live.set(field.getKey(), field.getValue().deepCopy());
      }
    }
    return live;
  }
}
