package dev.portico.cli.manifest;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Parses JSON. The YAML parser accepts neither tabs nor several values in a row. */
final class JsonDocuments {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final String file;
  private final JsonParser parser;
  private final InputLimits limits;
  private final LineIndex lines;
  private final List<ManifestProblem> duplicates = new ArrayList<>();

  private JsonDocuments(String file, JsonParser parser, InputLimits limits) {
    this.limits = limits;
    this.file = file;
    this.parser = parser;
    this.lines = new LineIndex(file);
  }

  /** Empty unless all of the text is JSON. */
  static Optional<List<ParsedDocument>> parse(
      String file, String text, InputLimits limits, Consumer<ManifestProblem> problems) {
    try (JsonParser parser = JSON.createParser(text)) {
      JsonDocuments reader = new JsonDocuments(file, parser, limits);
      List<ParsedDocument> documents = new ArrayList<>();
      while (parser.nextToken() != null) {
        if (!parser.currentToken().isStructStart()) {
          return Optional.empty();
        }
        int line = reader.line();
        documents.add(new ParsedDocument(reader.value(0), line, reader.lines));
      }
      reader.duplicates.forEach(problems);
      return Optional.of(documents);
    } catch (IOException notJson) {
      return Optional.empty();
    }
  }

  private JsonNode value(int depth) throws IOException {
    limits.addNode(file, depth);
    if (parser.isExpectedStartArrayToken()) {
      ArrayNode array = JSON.getNodeFactory().arrayNode(1);
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        int line = line();
        lines.add(array, value(depth + 1), line);
      }
      return array;
    }
    if (!parser.isExpectedStartObjectToken()) {
      return JSON.readTree(parser);
    }
    ObjectNode object = JSON.createObjectNode();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      limits.addNode(file, depth);
      if (object.has(key) && duplicates.size() <= InputLimits.MAX_PROBLEMS) {
        duplicates.add(YamlDocuments.duplicate(lines.location(line()), key));
      }
      int line = line();
      parser.nextToken();
      lines.set(object, key, value(depth + 1), line);
    }
    return object;
  }

  private int line() {
    return parser.currentTokenLocation().getLineNr();
  }
}
