package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import java.util.Map;
import java.util.stream.Collectors;

/** An object of a kind for which Portico has no type. Nothing in it has been checked. */
public record UntypedObject(String kind, ObjectKey key, JsonNode tree) {
  public ObjectField field(String path) {
    return new ObjectField(kind, key, path);
  }

  public Map<String, String> labels() {
    return tree.at("/metadata/labels")
        .propertyStream()
        .collect(Collectors.toMap(Map.Entry::getKey, label -> label.getValue().asText()));
  }
}
