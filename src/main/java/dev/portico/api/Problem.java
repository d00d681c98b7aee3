package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.stream.Stream;

/** Bad input, or a fault that a person must mend. Made by {@link Cause#at}. */
@ApiType
public record Problem(
    @Required @JsonPropertyDescription("The kind of problem, for programs.") String reason,
    @Required @JsonPropertyDescription("The type of the condition that it turns false.")
        String condition,
    @Required @JsonPropertyDescription("An Error turns Ready false; a Warning does not.")
        Severity severity,
    @Required @JsonPropertyDescription("The object, the field, the fault and the remedy.")
        String message) {

  /** Whether something that was asked for is not being served. */
  public enum Severity {
    @JsonProperty("Error")
    ERROR,
    @JsonProperty("Warning")
    WARNING
  }

  public static List<Problem> errors(List<Problem> problems) {
    return problems.stream().filter(problem -> problem.severity() == Severity.ERROR).toList();
  }

  public static List<Problem> about(Reason.Topic topic, List<Problem> problems) {
    return about(topic.conditionType(), problems);
  }

  public static List<Problem> about(String conditionType, List<Problem> problems) {
    return problems.stream().filter(problem -> problem.condition().equals(conditionType)).toList();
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

  public boolean has(Cause other) {
    return reason.equals(other.code());
  }
}
