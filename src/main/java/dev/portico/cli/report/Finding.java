package dev.portico.cli.report;

import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A problem in a report, with the parts of its message as separate fields.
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
    return of(problem.severity(), problem.reason(), StoredMessages.partsOf(problem), null);
  }

  /** For a message that was read from a cluster. The object is used if the message names none. */
  public static Finding of(
      Problem.Severity severity, String reason, String message, @Nullable String object) {
    return of(severity, reason, StoredMessages.split(message), object);
  }

  public static Finding of(
      Problem.Severity severity, String reason, ProblemText text, @Nullable String object) {
    return new Finding(
        severity,
        reason,
        text.field().map(field -> field.kind() + " " + field.object()).orElse(object),
        text.field().map(ObjectField::path).filter(path -> !path.isEmpty()).orElse(null),
        text.fault(),
        text.remedy().isEmpty() ? null : text.remedy(),
        null,
        null);
  }

  public Finding at(String inFile, int onLine) {
    return new Finding(severity, reason, object, field, message, remedy, inFile, onLine);
  }

  /** The object, the field and the message, without the location and the remedy. */
  public String statement() {
    return object == null ? message : object + (field == null ? "" : ", " + field) + ": " + message;
  }

  /** Whether none of them is more than a note. */
  public static boolean onlyNotes(List<Finding> findings) {
    return findings.stream().allMatch(each -> each.severity == Problem.Severity.NOTE);
  }
}
