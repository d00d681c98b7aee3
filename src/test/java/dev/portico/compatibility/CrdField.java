package dev.portico.compatibility;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A field in the schema of one of Portico's CRDs.
 *
 * @param steps names, and {@link #EACH} for the items of a list or the values of a map
 */
record CrdField(String apiVersion, String kind, List<String> steps, JsonNode schema) {
  private static final String EACH = "*";

  static List<CrdField> all() {
    List<CrdField> fields = new ArrayList<>();
    for (JsonNode crd :
        Fixture.files(Path.of("crds"), 1)
            .flatMap(file -> Fixture.documents(file).stream())
            .toList()) {
      JsonNode spec = crd.path("spec");
      for (JsonNode version : spec.path("versions")) {
        new CrdField(
                spec.get("group").asText() + "/" + version.get("name").asText(),
                spec.at("/names/kind").asText(),
                List.of(),
                version.at("/schema/openAPIV3Schema"))
            .addDescendants(fields);
      }
    }
    return fields;
  }

  boolean isSetIn(Fixture fixture) {
    Stream<JsonNode> values =
        Stream.of(fixture.object())
            .filter(
                object ->
                    fixture.kind().equals(kind)
                        && object.get("apiVersion").asText().equals(apiVersion));
    for (String step : steps) {
      values =
          values.flatMap(
              value ->
                  step.equals(EACH) ? value.valueStream() : Stream.ofNullable(value.get(step)));
    }
    return values.anyMatch(this::wouldBeMissed);
  }

  /** A reader that dropped a default, a false or a zero would make the same up again. */
  private boolean wouldBeMissed(JsonNode value) {
    if (value.isContainerNode()) {
      return !value.isEmpty();
    }
    return schema.has("default")
        ? !value.equals(schema.get("default"))
        : !Set.of("", "0", "false").contains(value.asText());
  }

  private void addDescendants(List<CrdField> fields) {
    Map<String, JsonNode> children = new TreeMap<>();
    schema.path("properties").forEachEntry(children::put);
    Stream.of("items", "additionalProperties")
        .filter(schema::has)
        .forEach(key -> children.put(EACH, schema.get(key)));
    children.forEach(
        (step, child) -> {
          CrdField field =
              new CrdField(
                  apiVersion, kind, Stream.concat(steps.stream(), Stream.of(step)).toList(), child);
          fields.add(field);
          field.addDescendants(fields);
        });
  }

  @Override
  public String toString() {
    return kind + "." + String.join(".", steps);
  }
}
