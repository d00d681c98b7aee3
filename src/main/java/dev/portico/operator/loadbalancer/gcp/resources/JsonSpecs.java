package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;

/** Builds and reads the JSON of specs. */
final class JsonSpecs {
  private JsonSpecs() {}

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

  static ObjectNode backendService(String link) {
    return with("backendServiceRef", external(link));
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
    Set<String> names = new TreeSet<>();
    addReferences("", spec, names);
    return names;
  }

  private static void addReferences(String field, JsonNode value, Set<String> names) {
    if (value.isArray()) {
      value.forEach(item -> addReferences("", item, names));
    } else if (value.isObject()) {
      // A match has the names of query parameters, which are a tenant's to choose.
      value.properties().stream()
          .filter(each -> !each.getKey().equals("matchRules"))
          .forEach(each -> addReferences(each.getKey(), each.getValue(), names));
    } else if (field.equals("name")) {
      names.add(value.asText());
    } else if (field.equals("external") || (field.equals("service") && value.isTextual())) {
      names.add(value.asText().substring(value.asText().lastIndexOf('/') + 1));
    }
  }

  /** Whether each wanted field has its value. Others may add fields, but not inside a list. */
  static boolean covers(JsonNode actual, JsonNode wanted) {
    if (wanted.isObject()) {
      return actual.isObject()
          && wanted.properties().stream()
              .allMatch(field -> covers(actual.path(field.getKey()), field.getValue()));
    }
    return wanted.equals(JsonSpecs::compareScalars, actual);
  }

  // The API server answers 1 for 1.0.
  private static int compareScalars(JsonNode one, JsonNode other) {
    if (one.isNumber() && other.isNumber()) {
      return Double.compare(one.doubleValue(), other.doubleValue());
    }
    return one.equals(other) ? 0 : 1;
  }
}
