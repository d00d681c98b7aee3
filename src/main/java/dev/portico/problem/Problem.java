package dev.portico.problem;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Bad input, or a fault that a person must fix. Made by {@link Reason#at}.
 *
 * @param text the parts of the message; null once it has been through the API, which stores none
 */
@ApiType
public record Problem(
    @Required @JsonPropertyDescription("The kind of problem, for programs.") String reason,
    @Required @JsonPropertyDescription("The type of the condition that it turns false.")
        String condition,
    @Required
        @JsonPropertyDescription(
            "An Error turns Ready false; a Warning does not. A Note turns no condition false.")
        Severity severity,
    @Required @JsonPropertyDescription("The object, the field, the fault and the remedy.")
        String message,
    @JsonIgnore @Nullable ProblemText text) {

  /** In the message of each problem that has this consequence, whatever its reason. */
  public static final String HTTP_REFUSED = "plain HTTP is refused";

  /** Whether something that was asked for is not being served. */
  public enum Severity {
    @JsonProperty("Error")
    ERROR,
    @JsonProperty("Warning")
    WARNING,
    /** Nothing to do: the setting is met by other means, or its own product ignores it. */
    @JsonProperty("Note")
    NOTE
  }

  public static List<Problem> errors(List<Problem> problems) {
    return problems.stream().filter(problem -> problem.severity() == Severity.ERROR).toList();
  }

  public static List<Problem> about(String conditionType, List<Problem> problems) {
    return problems.stream()
        .filter(
            problem ->
                problem.condition().equals(conditionType) && problem.severity() != Severity.NOTE)
        .toList();
  }

  /** Whether this is about a request of the operator's, and so ends with the next that succeeds. */
  public boolean concernsRequest() {
    return has(Reason.REQUEST_FORBIDDEN)
        || has(Reason.REQUEST_INVALID)
        || has(Reason.REQUEST_FAILING);
  }

  /** Whether this comes from a cloud load balancer's status, and so ends when it leaves that. */
  public boolean concernsCloud() {
    return has(Reason.CLOUD_FAILURE)
        || has(Reason.CONFIG_CONNECTOR_MISSING)
        || has(Reason.CLOUD_NAME_NOT_PINNED)
        || has(Reason.CERTIFICATE_PENDING);
  }

  /** Whether this leaves what is being served as it is, and makes changes wait. */
  public boolean freezes() {
    return Stream.of(
            Reason.CLASS_MISSING,
            Reason.CLASS_NOT_DEFAULT,
            Reason.INVALID_CLASS,
            Reason.OTHER_CONTROLLER)
        .anyMatch(this::has);
  }

  public boolean has(Reason other) {
    return reason.equals(other.code());
  }

  /** Leaves out the parts, so that a problem equals its stored self. */
  @Override
  public boolean equals(Object other) {
    return other instanceof Problem that
        && reason.equals(that.reason)
        && condition.equals(that.condition)
        && severity == that.severity
        && message.equals(that.message);
  }

  @Override
  public int hashCode() {
    return message.hashCode();
  }
}
