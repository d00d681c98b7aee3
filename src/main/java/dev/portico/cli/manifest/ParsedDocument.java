package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One YAML document or JSON value, which should be a Kubernetes object. */
record ParsedDocument(JsonNode tree, int line, LineIndex lines) {
  SourceLocation location(String path) {
    return lines.find(tree, line, path);
  }

  /** The items of a list in this document. */
  Stream<ParsedDocument> items(JsonNode list) {
    return IntStream.range(0, list.size())
        .mapToObj(i -> new ParsedDocument(list.get(i), lines.of(list, i, line), lines));
  }
}
