package dev.portico.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the placeholders of envsubst, Kustomize and Helm that were left in an object. */
final class TemplatePlaceholders {
  /** Only in capitals, since nginx's annotations have $host and ${scheme} of their own. */
  private static final Pattern PLACEHOLDER =
      Pattern.compile(
          "\\$\\{[A-Z_][A-Z0-9_]*(:?[-=?][^}]{0,256})?}|\\$\\([A-Z_][A-Z0-9_]*\\)|\\$[A-Z][A-Z0-9_]{2,}\\b");

  private static final Pattern ANY_PLACEHOLDER =
      Pattern.compile(PLACEHOLDER.pattern() + "|\\$\\{\\w+}|\\{\\{[^{}]*}}");

  private static final Pattern MAP = Pattern.compile("annotations|labels|data");

  /** Commands and free text, where a dollar sign is meant. */
  private static final Set<String> FREE_TEXT =
      Set.of(
          "command",
          "args",
          "env",
          "subPathExpr",
          "headers",
          "stringData",
          "kubectl.kubernetes.io/last-applied-configuration");

  /** No real field lies so deep, and each value below would get a copy of the path. */
  private static final int MAX_PATH_LENGTH = 1024;

  private TemplatePlaceholders() {}

  static void find(JsonNode node, String path, Consumer<FieldError> errors) {
    if (path.length() > MAX_PATH_LENGTH) {
      return;
    }
    if (node.isTextual()) {
      findInText(node.asText(), path, errors);
    }
    for (int i = 0; node.isArray() && i < node.size(); i++) {
      find(node.get(i), path + "[" + i + "]", errors);
    }
    boolean isMap =
        node.isObject() && MAP.matcher(path.substring(path.lastIndexOf('.') + 1)).matches();
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      String key = field.getKey();
      // A pod's annotations hold the templates of sidecar injectors.
      if (!FREE_TEXT.contains(key) && !path.equals("spec.template.metadata.annotations")) {
        boolean inMap = isMap || key.contains(".");
        find(
            field.getValue(), inMap ? path + "[" + key + "]" : FieldError.child(path, key), errors);
      }
    }
  }

  private static void findInText(String text, String path, Consumer<FieldError> errors) {
    if (!text.contains("$") && !text.contains("{{")) {
      return;
    }
    Matcher found = (path.contains("annotations[") ? PLACEHOLDER : ANY_PLACEHOLDER).matcher(text);
    if (found.find()) {
      errors.accept(
          new FieldError(
              Reason.UNFILLED_VARIABLE,
              path,
              ObjectField.quote(found.group()) + " was not filled in",
              "Put in its value, as with envsubst"));
    }
  }
}
