package dev.portico.cli;

import dev.portico.problem.Parsed;

/** Ends a command with one line that says what to do, and exit status 2. */
final class CommandFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CommandFailure(String message) {
    super(message);
  }

  CommandFailure(String message, Throwable cause) {
    super(message, cause);
  }

  static void require(boolean condition, String message) {
    if (!condition) {
      throw new CommandFailure(message);
    }
  }

  /** Returns the parsed value, or fails with the subject, its fault and then the advice. */
  static <T> T valueOf(Parsed<T> parsed, String subject, String advice) {
    if (parsed instanceof Parsed.Invalid<T> invalid) {
      throw new CommandFailure((subject + " " + invalid.fault() + ". " + advice).strip());
    }
    return parsed.ifValid().orElseThrow();
  }
}
