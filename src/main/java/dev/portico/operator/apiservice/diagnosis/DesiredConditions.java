package dev.portico.operator.apiservice.diagnosis;

import io.fabric8.kubernetes.api.model.APIServiceCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What Portico wants in an APIService's status.
 *
 * @param own empty to remove them
 * @param available present only where Portico is its writer
 */
public record DesiredConditions(
    List<APIServiceCondition> own, Optional<APIServiceCondition> available) {
  public static final DesiredConditions NONE = new DesiredConditions(List.of(), Optional.empty());

  /** The creation time has whole seconds, so the wait is two to three. */
  private static final Duration HEAD_START = Duration.ofSeconds(3);

  public static DesiredConditions of(
      AggregatedApi api, ApiServiceDiagnosis diagnosis, boolean manageAvailable, Instant now) {
    return new DesiredConditions(
        List.of(
            diagnosis.reachable().asCondition(ApiServiceNames.REACHABLE, api, now),
            diagnosis.certificate().asCondition(ApiServiceNames.CERTIFICATE_VALID, api, now)),
        diagnosis
            .available()
            .filter(value -> manageAvailable && api.otherWriterOfAvailable().isEmpty())
            .map(value -> value.asCondition(ApiServiceNames.AVAILABLE, api, now)));
  }

  /**
   * How much longer to leave a new APIService to the built-in controller, so that Available stays
   * first in the list for scripts that count on it. The controller may be busy, or absent.
   */
  public static Optional<Duration> headStart(AggregatedApi api, Instant now) {
    return Optional.ofNullable(api.object().getMetadata().getCreationTimestamp())
        .filter(
            created ->
                api.condition(ApiServiceNames.AVAILABLE).isEmpty() && !api.hasOwnConditions())
        .map(created -> Duration.between(now, Instant.parse(created).plus(HEAD_START)))
        .filter(left -> !left.isNegative() && left.compareTo(HEAD_START) <= 0);
  }

  public boolean ownAreIn(AggregatedApi api) {
    return own.stream().allMatch(each -> isIn(each, api));
  }

  /** Available, if it is to be written. */
  public Optional<APIServiceCondition> availableMissingFrom(AggregatedApi api) {
    return available.filter(wanted -> !isIn(wanted, api));
  }

  private static boolean isIn(APIServiceCondition wanted, AggregatedApi api) {
    return api.conditionValue(wanted.getType()).equals(Optional.of(ConditionValue.of(wanted)));
  }
}
