package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserException;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/**
 * YAML 1.1, as kubectl reads it: yes and off are booleans, and << merges. It reads the parser's
 * events, since the library's own tree takes several times the memory and has no limits.
 */
final class YamlDocuments {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Pattern TRUE = Pattern.compile("(?i)true|yes|on");
  private static final Pattern UNRENDERED = Pattern.compile("\\{\\{|\\$\\{");
  private static final String RENDER =
      "Render the template first, as with helm template or envsubst";

  private final String file;
  private final LineIndex lines;
  private final Consumer<ManifestProblem> problems;
  private final InputLimits limits;
  private final Parser parser;
  private final Resolver resolver = new Resolver();
  private final Map<String, JsonNode> anchors = new HashMap<>();

  /** Most recur in every object, and telling their type takes several patterns. */
  private final Map<String, JsonNode> plainScalars = new HashMap<>();

  private YamlDocuments(
      String file, String text, InputLimits limits, Consumer<ManifestProblem> problems) {
    this.file = file;
    this.lines = new LineIndex(file);
    this.limits = limits;
    this.problems = problems;
    LoaderOptions options = new LoaderOptions();
    options.setCodePointLimit(Integer.MAX_VALUE);
    parser = new ParserImpl(new StreamReader(text), options);
  }

  /** Returns the documents before the first syntax error. */
  static List<ParsedDocument> parse(
      String file, String text, InputLimits limits, Consumer<ManifestProblem> problems) {
    if (text.lines().anyMatch(line -> line.length() > InputLimits.MAX_LINE_MEBIBYTES << 20)) {
      throw InputLimits.tooLong(file);
    }
    return new YamlDocuments(file, text, limits, problems).parse(text);
  }

  private List<ParsedDocument> parse(String text) {
    List<ParsedDocument> documents = new ArrayList<>();
    try {
      parser.getEvent();
      while (parser.getEvent().is(Event.ID.DocumentStart)) {
        anchors.clear();
        Event root = parser.getEvent();
        JsonNode tree = node(root, 0);
        parser.getEvent();
        documents.add(new ParsedDocument(tree, line(root), lines));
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

  private JsonNode node(Event start, int depth) {
    String anchor = ((NodeEvent) start).getAnchor();
    if (start instanceof AliasEvent) {
      JsonNode original = anchors.get(anchor);
      if (original == null) {
        throw new ParserException(
            null, null, "found undefined alias " + anchor, start.getStartMark());
      }
      return copy(original, depth);
    }
    limits.addNode(file, depth);
    JsonNode node;
    if (start instanceof ScalarEvent scalar) {
      node =
          scalar.getTag() == null && scalar.isPlain()
              ? plainScalars.computeIfAbsent(scalar.getValue(), text -> scalar(text, tag(scalar)))
              : scalar(scalar.getValue(), tag(scalar));
    } else {
      node = start.is(Event.ID.MappingStart) ? object(line(start), depth + 1) : array(depth + 1);
    }
    if (anchor != null) {
      anchors.put(anchor, node);
    }
    return node;
  }

  private JsonNode array(int depth) {
    ArrayNode array = NODES.arrayNode(1);
    for (Event item = parser.getEvent(); !item.is(Event.ID.SequenceEnd); item = parser.getEvent()) {
      lines.add(array, node(item, depth), line(item));
    }
    return array;
  }

  /** Later steps change what they check, so each alias gets its own. */
  private JsonNode copy(JsonNode original, int depth) {
    limits.addAliasedNode(file, depth, original.asText().length());
    if (original.isArray()) {
      ArrayNode array = NODES.arrayNode(original.size());
      original.forEach(
          item -> lines.add(array, copy(item, depth + 1), lines.of(original, array.size(), 0)));
      return array;
    }
    if (original.isObject()) {
      ObjectNode object = NODES.objectNode();
      original.forEachEntry(
          (key, value) -> {
            limits.addAliasedNode(file, depth, key.length());
            lines.set(object, key, copy(value, depth + 1), lines.of(original, key, 0));
          });
      return object;
    }
    return original;
  }

  private JsonNode object(int startLine, int depth) {
    ObjectNode object = NODES.objectNode();
    Set<String> written = new HashSet<>();
    boolean isTemplate = false;
    for (Event key = parser.getEvent(); !key.is(Event.ID.MappingEnd); key = parser.getEvent()) {
      JsonNode keyNode = node(key, depth);
      JsonNode value = node(parser.getEvent(), depth);
      String name =
          !keyNode.isTextual() && key instanceof ScalarEvent scalar
              ? scalar.getValue()
              : keyNode.asText();
      int line = line(key);
      if (keyNode.isContainerNode()) {
        // To YAML, {{ .Values.host }} is a map whose key is a map.
        isTemplate = true;
      } else if (key instanceof ScalarEvent scalar
          && name.equals("<<")
          && tag(scalar).equals(Tag.MERGE.getValue())) {
        (value.isArray() ? value : List.of(value)).forEach(from -> merge(from, object, line));
      } else {
        if (!written.add(name)) {
          problems.accept(duplicate(lines.location(line), name));
        }
        lines.set(object, name, value, line);
      }
    }
    if (isTemplate) {
      problems.accept(
          ManifestProblem.withoutObject(
              Reason.UNFILLED_VARIABLE,
              lines.location(startLine),
              "A {{ template }} was not filled in",
              RENDER));
      return NODES.nullNode();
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
      limits.addNode(file, 0);
      if (!into.has(field.getKey())) {
        lines.set(into, field.getKey(), field.getValue(), lines.of(from, field.getKey(), line));
      }
    }
  }

  private String tag(ScalarEvent scalar) {
    String given = scalar.getTag();
    return given == null || given.equals("!")
        ? resolver
            .resolve(
                NodeId.scalar, scalar.getValue(), scalar.getImplicit().canOmitTagInPlainScalar())
            .getValue()
        : given;
  }

  private static JsonNode scalar(String text, String tag) {
    if (tag.equals(Tag.NULL.getValue())) {
      return NODES.nullNode();
    }
    if (tag.equals(Tag.BOOL.getValue())) {
      return NODES.booleanNode(TRUE.matcher(text).matches());
    }
    try {
      if (tag.equals(Tag.INT.getValue())) {
        long number = Long.decode(text.replace("_", ""));
        return number == (int) number ? NODES.numberNode((int) number) : NODES.numberNode(number);
      }
      if (tag.equals(Tag.FLOAT.getValue())) {
        return NODES.numberNode(Double.parseDouble(text.replace("_", "")));
      }
    } catch (NumberFormatException e) {
      // Such as 1:30, which is a number only to this parser.
      return NODES.textNode(text);
    }
    return NODES.textNode(text);
  }

  private static int line(Event event) {
    return event.getStartMark().getLine() + 1;
  }
}
