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
  private final LineIndex lines;
  private final List<ManifestProblem> duplicates = new ArrayList<>();

  private JsonDocuments(String file, JsonParser parser) {
    this.file = file;
    this.parser = parser;
    this.lines = new LineIndex(file);
  }

  /** Empty unless all of the text is JSON. */
  static Optional<List<ParsedDocument>> parse(
      String file, String text, Consumer<ManifestProblem> problems) {
    try (JsonParser parser = JSON.createParser(text)) {
      JsonDocuments reader = new JsonDocuments(file, parser);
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
    if (depth > InputLimits.MAX_DEPTH) {
      throw InputLimits.tooDeep(file);
    }
    if (parser.isExpectedStartArrayToken()) {
      ArrayNode array = JSON.createArrayNode();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        lines.note(array, Integer.toString(array.size()), line());
        array.add(value(depth + 1));
      }
      return array;
    }
    if (!parser.isExpectedStartObjectToken()) {
      return JSON.readTree(parser);
    }
    ObjectNode object = JSON.createObjectNode();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      if (object.has(key)) {
        duplicates.add(YamlDocuments.duplicate(lines.location(line()), key));
      }
      lines.note(object, key, line());
      parser.nextToken();
      object.set(key, value(depth + 1));
    }
    return object;
  }

  private int line() {
    return parser.currentTokenLocation().getLineNr();
  }
}
