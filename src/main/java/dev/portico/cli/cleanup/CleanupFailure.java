package dev.portico.cli.cleanup;

/** Ends the cleanup, with the cause in one line. */
public final class CleanupFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CleanupFailure(String message) {
    super(message);
  }

  CleanupFailure(String message, Throwable cause) {
    super(message, cause);
  }
}
