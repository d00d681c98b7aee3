package dev.portico.testing.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.portico.api.configconnector.Compute;
import dev.portico.testing.TestData;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;

/** Checks URL maps against Config Connector's CRD, if the test data is there. */
public final class UrlMapSchema {
  private static final Optional<JsonNode> SPEC =
      TestData.folder("config-connector").map(UrlMapSchema::read);

  private UrlMapSchema() {}

  public static void check(OfflineCloud offline) {
    SPEC.ifPresent(
        schema ->
            offline.objects().stream()
                .filter(Compute.UrlMap.class::isInstance)
                .forEach(map -> check("spec", map.getSpec(), schema)));
  }

  private static void check(String path, JsonNode value, JsonNode schema) {
    assertThat(value.isInt() ? "integer" : value.getNodeType().name().toLowerCase(Locale.ROOT))
        .as("the type of " + path)
        .isEqualTo(schema.path("type").asText("no such field"));
    schema
        .path("required")
        .forEach(name -> assertThat(value.has(name.asText())).as(path + " has " + name).isTrue());
    if (value.isArray()) {
      value.forEach(item -> check(path + "[]", item, schema.path("items")));
    }
    value
        .properties()
        .forEach(
            field ->
                check(
                    path + "." + field.getKey(),
                    field.getValue(),
                    schema.path("properties").path(field.getKey())));
  }

  private static JsonNode read(Path folder) {
    try {
      return new YAMLMapper()
          .readTree(folder.resolve("computeurlmaps.yaml").toFile())
          .at("/spec/versions/0/schema/openAPIV3Schema/properties/spec");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
