package dev.portico.packaging;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The files of olm-bundle/, as trees. */
final class Bundle {
  static final Path DIRECTORY = Path.of("olm-bundle");
  static final Path MANIFESTS = DIRECTORY.resolve("manifests");
  static final Path CSV_FILE = MANIFESTS.resolve("portico.clusterserviceversion.yaml");
  static final JsonNode CSV = read(CSV_FILE);

  private Bundle() {}

  static JsonNode read(Path file) {
    try {
      return new YAMLMapper().readTree(file.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<Path> files(Path directory) {
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<JsonNode> manifests() {
    return files(MANIFESTS).stream().map(Bundle::read).toList();
  }

  static JsonNode examples() throws IOException {
    return new ObjectMapper().readTree(CSV.at("/metadata/annotations/alm-examples").asText());
  }

  /** One field of each element. */
  static List<String> texts(JsonNode array, String field) {
    return array.valueStream().map(element -> element.path(field).asText()).toList();
  }
}
