package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.ReaderException;

/** YAML 1.1, as kubectl reads it: yes and off are booleans, and << merges. */
final class YamlDocuments {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Pattern TRUE = Pattern.compile("(?i)true|yes|on");
  private static final Pattern UNRENDERED = Pattern.compile("\\{\\{|\\$\\{");
  private static final String RENDER =
      "Render the template first, as with helm template or envsubst";

  private final String file;
  private final LineIndex lines;
  private final Consumer<ManifestProblem> problems;
  private final Set<Node> anchored = Collections.newSetFromMap(new IdentityHashMap<>());
  private int aliasedValues;

  private YamlDocuments(String file, Consumer<ManifestProblem> problems) {
    this.file = file;
    this.lines = new LineIndex(file);
    this.problems = problems;
  }

  /** Returns the documents before the first syntax error. */
  static List<ParsedDocument> parse(String file, String text, Consumer<ManifestProblem> problems) {
    if (text.lines().anyMatch(line -> line.length() > InputLimits.MAX_LINE_MEBIBYTES << 20)) {
      throw InputLimits.tooLong(file);
    }
    return new YamlDocuments(file, problems).parse(text);
  }

  private List<ParsedDocument> parse(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setCodePointLimit(Integer.MAX_VALUE);
    options.setMaxAliasesForCollections(Integer.MAX_VALUE);
    options.setNestingDepthLimit(InputLimits.MAX_DEPTH);
    List<ParsedDocument> documents = new ArrayList<>();
    try {
      for (Node root : new Yaml(options).composeAll(new StringReader(text))) {
        documents.add(new ParsedDocument(convert(root, 0, false), line(root), lines));
      }
    } catch (MarkedYAMLException e) {
      // Its message would quote the text, which may be a secret.
      int line = e.getProblemMark().getLine() + 1;
      String near =
          text.lines().skip(Math.max(line - 2, 0)).limit(2).collect(Collectors.joining("\n"));
      syntax(line, e.getProblem(), remedy(text, near));
    } catch (ReaderException e) {
      int at = text.indexOf(e.getCodePoint());
      syntax(
          (int) text.substring(0, at + 1).lines().count(),
          "it holds the character U+%04X".formatted(e.getCodePoint()),
          "Remove it, and save the file as UTF-8");
    } catch (YAMLException e) {
      // Every other parser error has a position, so this can only be the depth limit.
      throw InputLimits.tooDeep(file);
    }
    return documents;
  }

  /** Looks for common mistakes. The parser does not name them, and often fails a line later. */
  private static String remedy(String text, String near) {
    if (UNRENDERED.matcher(near).find()) {
      return RENDER;
    }
    if (near.contains("\u00a0")) {
      return "Replace the no-break space on this line or the one before with a plain one";
    }
    // After a comment above a JSON object, the parser fails only at the first field.
    if (text.stripLeading().startsWith("//")
        || near.lines().anyMatch(line -> line.strip().startsWith("//"))) {
      return "Remove the // comment, which neither YAML nor JSON has";
    }
    return near.contains("```")
        ? "Remove the Markdown fence"
        : "Correct this line or the one before";
  }

  private void syntax(int line, String fault, String remedy) {
    problems.accept(
        ManifestProblem.withoutObject(
            Reason.INVALID_SYNTAX,
            lines.location(line),
            "The syntax is broken from here on: " + fault.strip().replaceFirst("\\.$", ""),
            remedy));
  }

  private JsonNode convert(Node node, int depth, boolean withinAlias) {
    boolean aliased = withinAlias || (node.getAnchor() != null && !anchored.add(node));
    if (aliased && ++aliasedValues > InputLimits.MAX_ALIASED_VALUES) {
      throw InputLimits.tooAliased(file);
    }
    if (depth > InputLimits.MAX_DEPTH) {
      throw InputLimits.tooDeep(file);
    }
    if (node instanceof MappingNode mapping) {
      return object(mapping, depth + 1, aliased);
    }
    if (node instanceof SequenceNode sequence) {
      ArrayNode array = NODES.arrayNode();
      for (Node item : sequence.getValue()) {
        lines.note(array, Integer.toString(array.size()), line(item));
        array.add(convert(item, depth + 1, aliased));
      }
      return array;
    }
    return scalar((ScalarNode) node);
  }

  private JsonNode object(MappingNode mapping, int depth, boolean aliased) {
    ObjectNode object = NODES.objectNode();
    Set<String> written = new HashSet<>();
    for (NodeTuple entry : mapping.getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        // To YAML, {{ .Values.host }} is a map whose key is a map.
        problems.accept(
            ManifestProblem.withoutObject(
                Reason.UNFILLED_VARIABLE,
                lines.location(line(mapping)),
                "A {{ template }} was not filled in",
                RENDER));
        return NODES.nullNode();
      }
      JsonNode value = convert(entry.getValueNode(), depth, aliased);
      if (key.getTag().equals(Tag.MERGE)) {
        (value.isArray() ? value : List.of(value)).forEach(from -> merge(from, object, line(key)));
        continue;
      }
      if (!written.add(key.getValue()) && !aliased) {
        problems.accept(duplicate(lines.location(line(key)), key.getValue()));
      }
      lines.note(object, key.getValue(), line(key));
      object.set(key.getValue(), value);
    }
    return object;
  }

  static ManifestProblem duplicate(SourceLocation location, String key) {
    return ManifestProblem.withoutObject(
        Reason.DUPLICATE_FIELD,
        location,
        ObjectField.quote(key) + " is given twice, and only the last counts",
        "Remove one, or put --- between two objects");
  }

  private void merge(JsonNode from, ObjectNode into, int line) {
    for (Map.Entry<String, JsonNode> field : from.properties()) {
      if (into.putIfAbsent(field.getKey(), field.getValue()) == null) {
        lines.note(into, field.getKey(), lines.of(from, field.getKey(), line));
      }
    }
  }

  private static JsonNode scalar(ScalarNode node) {
    String text = node.getValue();
    Tag tag = node.getTag();
    if (tag.equals(Tag.NULL)) {
      return NODES.nullNode();
    }
    if (tag.equals(Tag.BOOL)) {
      return NODES.booleanNode(TRUE.matcher(text).matches());
    }
    try {
      if (tag.equals(Tag.INT)) {
        long number = Long.decode(text.replace("_", ""));
        return number == (int) number ? NODES.numberNode((int) number) : NODES.numberNode(number);
      }
      if (tag.equals(Tag.FLOAT)) {
        return NODES.numberNode(Double.parseDouble(text.replace("_", "")));
      }
    } catch (NumberFormatException e) {
      // Such as 1:30, which is a number only to this parser.
      return NODES.textNode(text);
    }
    return NODES.textNode(text);
  }

  private static int line(Node node) {
    return node.getStartMark().getLine() + 1;
  }
}
