package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Optional;

/** The standard Kubernetes condition, as an immutable value. */
@ApiType
public record StatusCondition(
    @Required @JsonPropertyDescription("What the condition is about.") String type,
    @Required @Pattern("^(True|False|Unknown)$") @JsonPropertyDescription("True, False or Unknown.")
        String status,
    @Required @JsonPropertyDescription("The cause, for programs.") String reason,
    @JsonPropertyDescription("The cause and its remedy, for people.") String message,
    @JsonPropertyDescription("The generation of the object that the condition describes.")
        long observedGeneration,
    @Required @JsonPropertyDescription("When the status last changed, in RFC 3339 form.")
        String lastTransitionTime) {

  public StatusCondition {
    message = requireNonNullElse(message, "");
  }

  public static Optional<StatusCondition> find(List<StatusCondition> conditions, String type) {
    return conditions.stream().filter(condition -> condition.type().equals(type)).findFirst();
  }

  public static boolean holds(List<StatusCondition> conditions, String type) {
    return find(conditions, type).filter(StatusCondition::holds).isPresent();
  }

  public boolean holds() {
    return status.equals("True");
  }
}
