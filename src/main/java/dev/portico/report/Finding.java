package dev.portico.report;

import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.ProblemText;
import org.jspecify.annotations.Nullable;

/**
 * A problem, taken apart.
 *
 * @param object its kind, a space, and namespace/name
 */
public record Finding(
    Problem.Severity severity,
    String reason,
    @Nullable String object,
    @Nullable String field,
    String message,
    @Nullable String remedy,
    @Nullable String file,
    @Nullable Integer line) {

  public static Finding of(Problem problem) {
    return of(problem.severity(), problem.reason(), problem.message(), null);
  }

  /** The object stands in if the message names none. */
  public static Finding of(
      Problem.Severity severity, String reason, String message, @Nullable String object) {
    ProblemText text = ProblemText.of(message);
    return new Finding(
        severity,
        reason,
        text.field().map(field -> field.kind() + " " + field.object()).orElse(object),
        text.field().map(Field::path).filter(path -> !path.isEmpty()).orElse(null),
        text.fault(),
        text.remedy().isEmpty() ? null : text.remedy(),
        null,
        null);
  }

  public Finding at(String inFile, int onLine) {
    return new Finding(severity, reason, object, field, message, remedy, inFile, onLine);
  }

  /** All but the place and the remedy. */
  public String statement() {
    return object == null ? message : object + (field == null ? "" : ", " + field) + ": " + message;
  }
}
