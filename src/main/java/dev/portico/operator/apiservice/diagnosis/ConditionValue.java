package dev.portico.operator.apiservice.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Conditions;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.api.model.APIServiceConditionBuilder;
import java.time.Instant;

/** A condition of an APIService, without its type and time. */
public record ConditionValue(String status, String reason, String message) {
  static final String TRUE = "True";
  static final String FALSE = "False";
  static final String UNKNOWN = "Unknown";

  public static ConditionValue of(APIServiceCondition condition) {
    return new ConditionValue(
        requireNonNullElse(condition.getStatus(), UNKNOWN),
        requireNonNullElse(condition.getReason(), ""),
        requireNonNullElse(condition.getMessage(), ""));
  }

  public boolean holds() {
    return status.equals(TRUE);
  }

  public boolean fails() {
    return status.equals(FALSE);
  }

  public boolean has(ApiServiceReason other) {
    return reason.equals(other.code());
  }

  /** Keeps the transition time unless the status changes. */
  public APIServiceCondition asCondition(String type, AggregatedApi api, Instant now) {
    return new APIServiceConditionBuilder()
        .withType(type)
        .withStatus(status)
        .withReason(reason)
        .withMessage(message)
        .withLastTransitionTime(
            api.condition(type)
                .filter(before -> status.equals(before.getStatus()))
                .map(APIServiceCondition::getLastTransitionTime)
                .orElse(Conditions.timestamp(now)))
        .build();
  }
}
