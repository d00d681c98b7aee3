package dev.portico.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.IntStream;

/** One value of a file, which should be an object. */
record Document(JsonNode tree, int line, Lines lines) {
  Place place(String path) {
    return lines.find(tree, line, path);
  }

  /** The items of a list in this document. */
  List<Document> items(JsonNode list) {
    return IntStream.range(0, list.size())
        .mapToObj(i -> new Document(list.get(i), lines.of(list, Integer.toString(i), line), lines))
        .toList();
  }
}
