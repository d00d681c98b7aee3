package dev.portico.problem;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Locale;

/** Remedies that can be pasted into a shell. */
public final class KubectlCommands {
  private KubectlCommands() {}

  /** The last argument may hold a tenant's text, so it is quoted. */
  public static String run(String verbAndKind, ObjectKey object, String options, String argument) {
    return "Run `kubectl "
        + verbAndKind
        + " "
        + object.name()
        + " --namespace "
        + object.namespace()
        + " "
        + options
        + " '"
        + argument.replace("'", "'\\''").replace("`", "\\u0060")
        + "'`";
  }

  /** For a setting that had an effect in another controller, and has no counterpart. */
  public static String dropAnnotation(HasMetadata object, String key) {
    return "Let the backend do it, or accept the difference. "
        + removeAnnotation(object, key)
        + " to end this report";
  }

  public static String removeAnnotation(HasMetadata object, String key) {
    return run(
        "annotate " + object.getKind().toLowerCase(Locale.ROOT),
        ObjectKey.of(object),
        "--overwrite",
        key + "-");
  }
}
