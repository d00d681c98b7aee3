package dev.portico.problem;

import io.fabric8.kubernetes.api.model.HasMetadata;

/** Where a problem lies: an object, and the path to one of its fields. */
public record ObjectField(String kind, ObjectKey object, String path) {
  private static final int MAX_QUOTED_LENGTH = 80;

  public static ObjectField of(HasMetadata object, String path) {
    return new ObjectField(object.getKind(), ObjectKey.of(object), path);
  }

  public static ObjectField annotation(HasMetadata object, String key) {
    return of(object, "metadata.annotations[" + key + "]");
  }

  /** Someone's text, made short and printable for a message. */
  public static String quote(String text) {
    String shown =
        text.length() > MAX_QUOTED_LENGTH ? text.substring(0, MAX_QUOTED_LENGTH) + "..." : text;
    return '"' + shown.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?") + '"';
  }

  /** For an annotation its key, and otherwise the path. */
  public String key() {
    return path.replaceFirst("^metadata\\.annotations\\[(.*)]$", "$1");
  }

  public ObjectField child(String name) {
    return new ObjectField(kind, object, path + "." + name);
  }

  public ObjectField item(int index) {
    return new ObjectField(kind, object, path + "[" + index + "]");
  }

  @Override
  public String toString() {
    return kind + " " + object + (path.isEmpty() ? "" : ", " + path);
  }
}
