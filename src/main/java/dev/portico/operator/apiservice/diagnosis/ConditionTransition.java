package dev.portico.operator.apiservice.diagnosis;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A change in the reason of one of Portico's conditions. A first value that is healthy is no
 * change.
 *
 * @param since when the condition's status last changed
 */
public record ConditionTransition(
    String type, Optional<ConditionValue> from, ConditionValue to, Instant since) {
  public static List<ConditionTransition> between(AggregatedApi before, AggregatedApi after) {
    List<ConditionTransition> all = new ArrayList<>();
    for (String type : ApiServiceNames.OWN_CONDITIONS) {
      Optional<ConditionValue> from = before.conditionValue(type);
      after
          .conditionValue(type)
          .filter(to -> from.map(old -> !old.reason().equals(to.reason())).orElse(warns(to)))
          .map(
              to ->
                  new ConditionTransition(type, from, to, after.since(type).orElse(Instant.EPOCH)))
          .ifPresent(all::add);
    }
    return all;
  }

  public boolean isWarning() {
    return warns(to);
  }

  public boolean isRecovery() {
    return to.holds() && !warns(to) && from.filter(ConditionTransition::warns).isPresent();
  }

  /** With the time, since an Event that repeats an earlier one would not be listed again. */
  public String message() {
    return type + " is " + to.status() + " since " + since + ". " + to.message();
  }

  private static boolean warns(ConditionValue value) {
    return value.fails() || value.has(ApiServiceReason.CERTIFICATE_EXPIRING_SOON);
  }
}
