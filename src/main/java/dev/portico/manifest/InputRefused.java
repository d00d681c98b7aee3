package dev.portico.manifest;

/** Input that cannot be opened, or that is past a limit. The message is a whole sentence. */
public final class InputRefused extends RuntimeException {
  private static final long serialVersionUID = 1L;

  InputRefused(String message) {
    super(message);
  }
}
