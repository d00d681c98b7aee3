package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;

/** The line of each field and list item of one file. */
final class LineIndex {

  private final String file;
  private final IdentityHashMap<JsonNode, Map<String, Integer>> fields = new IdentityHashMap<>();
  private final IdentityHashMap<JsonNode, int[]> items = new IdentityHashMap<>();

  LineIndex(String file) {
    this.file = file;
  }

  SourceLocation location(int line) {
    return new SourceLocation(file, line);
  }

  void set(ObjectNode object, String key, JsonNode value, int line) {
    object.set(key, value);
    fields.computeIfAbsent(object, unused -> new HashMap<>(2)).put(key, line);
  }

  void add(ArrayNode array, JsonNode item, int line) {
    int index = array.size();
    array.add(item);
    int[] lines = items.getOrDefault(array, new int[0]);
    if (index == lines.length) {
      lines = Arrays.copyOf(lines, 2 * index + 2);
      items.put(array, lines);
    }
    lines[index] = line;
  }

  int of(JsonNode object, String key, int otherwise) {
    return fields.getOrDefault(object, Map.of()).getOrDefault(key, otherwise);
  }

  int of(JsonNode array, int index, int otherwise) {
    int[] lines = items.get(array);
    return lines != null && index < array.size() ? lines[index] : otherwise;
  }
}
