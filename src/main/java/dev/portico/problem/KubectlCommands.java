package dev.portico.problem;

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
}
