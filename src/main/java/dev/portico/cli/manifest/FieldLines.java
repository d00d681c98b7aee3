package dev.portico.cli.manifest;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The lines of a map's fields or a list's items, and of those within. It outlasts the parsed text,
 * which takes several times the memory.
 */
final class FieldLines {
  private static final Pattern STEP = Pattern.compile("\\[([^\\]]*)]|([^.\\[]+)");
  private static final FieldLines NONE = new FieldLines(new String[0], 0);

  /** Sorted. A list has none. */
  private final String[] keys;

  private final int[] lines;
  private final FieldLines[] children;

  private FieldLines(String[] keys, int size) {
    this.keys = keys;
    lines = new int[size];
    children = new FieldLines[size];
  }

  static FieldLines of(JsonNode node, LineIndex index, int line) {
    if (node.isEmpty()) {
      return NONE;
    }
    String[] keys =
        node.isArray()
            ? NONE.keys
            : node.propertyStream().map(Map.Entry::getKey).sorted().toArray(String[]::new);
    FieldLines result = new FieldLines(keys, node.size());
    for (int i = 0; i < node.size(); i++) {
      result.lines[i] = node.isArray() ? index.of(node, i, line) : index.of(node, keys[i], line);
      result.children[i] =
          of(node.isArray() ? node.get(i) : node.get(keys[i]), index, result.lines[i]);
    }
    return result;
  }

  /** Follows a path such as spec.rules[0].host for as far as it exists. */
  int find(String path, int ownLine) {
    int line = ownLine;
    FieldLines parent = this;
    for (Matcher steps = STEP.matcher(path); steps.find(); ) {
      String step = requireNonNullElse(steps.group(1), steps.group());
      int position =
          parent.keys.length == 0 && step.matches("\\d{1,9}")
              ? Integer.parseInt(step)
              : Arrays.binarySearch(parent.keys, step);
      if (position < 0 || position >= parent.lines.length) {
        break;
      }
      line = parent.lines[position];
      parent = parent.children[position];
    }
    return line;
  }
}
