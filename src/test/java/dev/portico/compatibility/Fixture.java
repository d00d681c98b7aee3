package dev.portico.compatibility;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A resource as some release may have stored it. */
record Fixture(Path file, JsonNode object) {
  private static final YAMLMapper YAML = new YAMLMapper();

  static List<Fixture> all() {
    return files(Path.of("src/test/resources/compatibility"), 2)
        .flatMap(file -> documents(file).stream().map(object -> new Fixture(file, object)))
        .toList();
  }

  static Stream<Path> files(Path folder, int depth) {
    try (Stream<Path> found = Files.walk(folder, depth)) {
      return found.filter(file -> file.toString().endsWith(".yaml")).sorted().toList().stream();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<JsonNode> documents(Path file) {
    try {
      return YAML.readerFor(JsonNode.class).<JsonNode>readValues(file.toFile()).readAll();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String kind() {
    return object.get("kind").asText();
  }

  /** The JSON pointers of the values that the other lacks or has changed. It may have more. */
  List<String> lostIn(JsonNode other) {
    return leaves("")
        .filter(
            pointer -> {
              JsonNode value = object.at(pointer);
              return value.getNodeType() != other.at(pointer).getNodeType()
                  || !value.asText().equals(other.at(pointer).asText());
            })
        .toList();
  }

  private Stream<String> leaves(String pointer) {
    JsonNode node = object.at(pointer);
    if (node.isEmpty()) {
      return Stream.of(pointer);
    }
    Stream<String> children =
        node.isArray()
            ? IntStream.range(0, node.size()).mapToObj(Integer::toString)
            : node.propertyStream()
                .map(field -> field.getKey().replace("~", "~0").replace("/", "~1"));
    return children.flatMap(child -> leaves(pointer + "/" + child));
  }

  @Override
  public String toString() {
    return file.getFileName() + ": " + object.at("/metadata/name").asText();
  }
}
