package dev.portico.cli.manifest;

/** Input that cannot be opened, or that is past a limit. The message is a whole sentence. */
public final class InputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  InputException(String message) {
    super(message);
  }
}
