package dev.portico.balancer.gcp.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;

/** Builds and reads the JSON of specs. */
final class Specs {
  private Specs() {}

  static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  /** A reference that Config Connector resolves, and waits for. */
  static ObjectNode named(String name) {
    return object().put("name", name);
  }

  /** A reference that Config Connector passes on unchecked. */
  static ObjectNode external(String link) {
    return object().put("external", link);
  }

  static ObjectNode with(String field, JsonNode value) {
    return object().set(field, value);
  }

  static ObjectNode fromSecret(String name, String key) {
    return with("valueFrom", with("secretKeyRef", named(name).put("key", key)));
  }

  static ArrayNode strings(Collection<String> values) {
    ArrayNode array = JsonNodeFactory.instance.arrayNode();
    values.forEach(array::add);
    return array;
  }

  /** The names that a spec refers to. Portico's own are unique across kinds. */
  static Set<String> references(JsonNode spec) {
    Set<String> names = new TreeSet<>(spec.findValuesAsText("name"));
    spec.findValuesAsText("external")
        .forEach(link -> names.add(link.substring(link.lastIndexOf('/') + 1)));
    return names;
  }

  /** Whether each wanted field has its value. Others may add fields, but not inside a list. */
  static boolean covers(JsonNode actual, JsonNode wanted) {
    if (wanted.isObject()) {
      return actual.isObject()
          && wanted.properties().stream()
              .allMatch(field -> covers(actual.path(field.getKey()), field.getValue()));
    }
    return wanted.equals(Specs::compareScalars, actual);
  }

  // The API server answers 1 for 1.0.
  private static int compareScalars(JsonNode one, JsonNode other) {
    if (one.isNumber() && other.isNumber()) {
      return Double.compare(one.doubleValue(), other.doubleValue());
    }
    return one.equals(other) ? 0 : 1;
  }
}
