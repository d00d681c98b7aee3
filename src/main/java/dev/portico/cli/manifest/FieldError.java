package dev.portico.cli.manifest;

import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import java.util.List;

/** What is wrong at a path within an object. */
record FieldError(Reason reason, String path, String fault, String remedy) {
  static FieldError missing(String path, String remedy) {
    return new FieldError(Reason.MISSING_FIELD, path, "it is required", remedy);
  }

  static FieldError invalid(String path, String fault, String remedy) {
    return new FieldError(Reason.INVALID_VALUE, path, fault, remedy);
  }

  /** Whether this field is missing only because the other error is a misspelling of it. */
  boolean followsFrom(FieldError other) {
    return reason == Reason.MISSING_FIELD
        && other.reason == Reason.UNKNOWN_FIELD
        && SpellingSuggestions.nearest(other.path, List.of(path)).isPresent();
  }

  static FieldError unknownValue(String path, String value, List<String> allowed) {
    return invalid(
        path, ObjectField.quote(value) + " is unknown", "Use one of " + String.join(", ", allowed));
  }

  static String child(String path, String name) {
    return path.isEmpty() ? name : path + "." + name;
  }
}
