package dev.portico.manifest;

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

/** One JSON value or several in a row. A YAML parser takes neither those nor tabs. */
final class JsonDocuments {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final String file;
  private final JsonParser parser;
  private final Lines lines;
  private final List<Flaw> duplicates = new ArrayList<>();

  private JsonDocuments(String file, JsonParser parser) {
    this.file = file;
    this.parser = parser;
    this.lines = new Lines(file);
  }

  /** Empty unless all of the text is JSON. */
  static Optional<List<Document>> parse(String file, String text, Consumer<Flaw> flaws) {
    try (JsonParser parser = JSON.createParser(text)) {
      JsonDocuments reader = new JsonDocuments(file, parser);
      List<Document> documents = new ArrayList<>();
      while (parser.nextToken() != null) {
        if (!parser.currentToken().isStructStart()) {
          return Optional.empty();
        }
        int line = reader.line();
        documents.add(new Document(reader.value(0), line, reader.lines));
      }
      reader.duplicates.forEach(flaws);
      return Optional.of(documents);
    } catch (IOException notJson) {
      return Optional.empty();
    }
  }

  private JsonNode value(int depth) throws IOException {
    if (depth > Limits.MAX_DEPTH) {
      throw Limits.tooDeep(file);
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
        duplicates.add(YamlDocuments.duplicate(lines.place(line()), key));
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
