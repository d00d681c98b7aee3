package dev.portico.cleanup;

import org.jspecify.annotations.Nullable;

/** Why the work cannot go on, in one line. */
public final class CleanupFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CleanupFailure(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
