package dev.portico.cli.manifest;

/** What the reader refuses at once, so that no input can exhaust its memory or time. */
final class InputLimits {
  static final int MAX_MEBIBYTES = 16;

  /** The YAML parser's time grows with the square of a line's length. */
  static final int MAX_LINE_MEBIBYTES = 2;

  static final int MAX_DEPTH = 100;
  static final int MAX_ALIASED_VALUES = 100_000;

  private InputLimits() {}

  static InputException tooLarge(String file) {
    return new InputException(
        file + " takes the input past the limit of " + MAX_MEBIBYTES + " MiB. Give it in parts.");
  }

  static InputException tooLong(String file) {
    return new InputException(
        file + " has a line past the limit of " + MAX_LINE_MEBIBYTES + " MiB. Leave it out.");
  }

  static InputException tooDeep(String where) {
    return new InputException(
        where + " is nested past the limit of " + MAX_DEPTH + " levels. Leave it out.");
  }

  static InputException tooAliased(String where) {
    return new InputException(
        where
            + " has aliases that expand past the limit of "
            + MAX_ALIASED_VALUES
            + " values. Use fewer.");
  }
}
