package dev.portico.cli.diagnosis;

/** The diagnosis cannot be made at all. The message is a whole sentence. */
public final class DiagnosisException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public DiagnosisException(String message) {
    super(message);
  }
}
