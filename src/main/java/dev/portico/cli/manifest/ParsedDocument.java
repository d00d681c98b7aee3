package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One YAML document or JSON value, which should be a Kubernetes object. */
record ParsedDocument(JsonNode tree, int line, LineIndex lines) {
  SourceLocation start() {
    return lines.location(line);
  }

  /** Finds the line of a field, as the tree is now. It keeps no hold on the tree. */
  Function<String, SourceLocation> locator() {
    SourceLocation start = start();
    FieldLines fields = FieldLines.of(tree, lines, line);
    return path -> new SourceLocation(start.file(), fields.find(path, start.line()));
  }

  /** The items of a list in this document. */
  Stream<ParsedDocument> items(JsonNode list) {
    return IntStream.range(0, list.size())
        .mapToObj(i -> new ParsedDocument(list.get(i), lines.of(list, i, line), lines));
  }
}
