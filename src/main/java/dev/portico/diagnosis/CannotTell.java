package dev.portico.diagnosis;

/** Nothing can be said about the subject. The message is a whole sentence. */
public final class CannotTell extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public CannotTell(String message) {
    super(message);
  }
}
