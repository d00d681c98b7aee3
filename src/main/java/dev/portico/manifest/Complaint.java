package dev.portico.manifest;

import dev.portico.api.Field;
import java.util.List;

/** What is wrong at a path within an object. */
record Complaint(ManifestReason reason, String path, String fault, String remedy) {
  static Complaint missing(String path, String remedy) {
    return new Complaint(ManifestReason.MISSING_FIELD, path, "it is required", remedy);
  }

  static Complaint invalid(String path, String fault, String remedy) {
    return new Complaint(ManifestReason.INVALID_VALUE, path, fault, remedy);
  }

  /** Whether the other is a slip in the name of the field that this one misses. */
  boolean followsFrom(Complaint other) {
    return reason == ManifestReason.MISSING_FIELD
        && other.reason == ManifestReason.UNKNOWN_FIELD
        && Spelling.nearest(other.path, List.of(path)).isPresent();
  }

  static Complaint unknownValue(String path, String value, List<String> allowed) {
    return invalid(
        path, Field.quote(value) + " is unknown", "Use one of " + String.join(", ", allowed));
  }

  static String child(String path, String name) {
    return path.isEmpty() ? name : path + "." + name;
  }
}
