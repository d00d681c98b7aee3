package dev.portico.cli.manifest;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The line of each field and list item of one file. */
final class LineIndex {
  private static final Pattern STEP = Pattern.compile("\\[([^\\]]*)]|([^.\\[]+)");

  private final String file;
  private final IdentityHashMap<JsonNode, Map<String, Integer>> byParent = new IdentityHashMap<>();

  LineIndex(String file) {
    this.file = file;
  }

  SourceLocation location(int line) {
    return new SourceLocation(file, line);
  }

  void note(JsonNode parent, String step, int line) {
    byParent.computeIfAbsent(parent, unused -> new HashMap<>(4)).put(step, line);
  }

  int of(JsonNode parent, String step, int otherwise) {
    return byParent.getOrDefault(parent, Map.of()).getOrDefault(step, otherwise);
  }

  /** Follows a path such as spec.rules[0].host for as far as it exists. */
  SourceLocation find(JsonNode root, int rootLine, String path) {
    int line = rootLine;
    JsonNode node = root;
    for (Matcher steps = STEP.matcher(path); steps.find(); ) {
      String step = requireNonNullElse(steps.group(1), steps.group());
      line = of(node, step, line);
      node =
          node.isArray() && step.matches("\\d{1,9}")
              ? node.path(Integer.parseInt(step))
              : node.path(step);
    }
    return location(line);
  }
}
