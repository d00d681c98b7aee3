package dev.portico.cli.manifest;

import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What is wrong at a path within an object. */
record FieldError(Reason reason, String path, String fault, String remedy) {
  static FieldError missing(String path, String remedy) {
    return new FieldError(Reason.MISSING_FIELD, path, "it is required", remedy);
  }

  static FieldError invalid(String path, String fault, String remedy) {
    return new FieldError(Reason.INVALID_VALUE, path, fault, remedy);
  }

  /** Leaves out each field that is missing only because one beside it is a misspelling of it. */
  static List<FieldError> withoutConsequences(Collection<FieldError> errors) {
    Map<String, List<FieldError>> unknown =
        errors.stream()
            .filter(each -> each.reason == Reason.UNKNOWN_FIELD)
            .collect(Collectors.groupingBy(FieldError::parent));
    return errors.stream()
        .filter(
            each ->
                each.reason != Reason.MISSING_FIELD
                    || unknown.getOrDefault(each.parent(), List.of()).stream()
                        .allMatch(
                            other ->
                                SpellingSuggestions.nearest(other.path, List.of(each.path))
                                    .isEmpty()))
        .toList();
  }

  private String parent() {
    return path.substring(0, path.lastIndexOf('.') + 1);
  }

  static FieldError unknownValue(String path, String value, List<String> allowed) {
    return invalid(
        path, ObjectField.quote(value) + " is unknown", "Use one of " + String.join(", ", allowed));
  }

  static String child(String path, String name) {
    return path.isEmpty() ? name : path + "." + name;
  }
}
