package dev.portico.apiservice.plan;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A change in the reason of one of Portico's conditions. Being well from the start is none.
 *
 * @param since when the condition's status last changed
 */
public record Transition(String type, Optional<Verdict> from, Verdict to, Instant since) {
  public static List<Transition> between(Api before, Api after) {
    List<Transition> all = new ArrayList<>();
    for (String type : ApiNames.OWN_CONDITIONS) {
      Optional<Verdict> from = before.verdict(type);
      after
          .verdict(type)
          .filter(to -> from.map(old -> !old.reason().equals(to.reason())).orElse(warns(to)))
          .map(to -> new Transition(type, from, to, after.since(type).orElse(Instant.EPOCH)))
          .ifPresent(all::add);
    }
    return all;
  }

  public boolean isWarning() {
    return warns(to);
  }

  public boolean isRecovery() {
    return to.holds() && !warns(to) && from.filter(Transition::warns).isPresent();
  }

  /** With the time, since an Event that repeats an earlier one would not be listed again. */
  public String message() {
    return type + " is " + to.status() + " since " + since + ". " + to.message();
  }

  private static boolean warns(Verdict verdict) {
    return verdict.fails() || verdict.has(ApiReason.CERTIFICATE_EXPIRING_SOON);
  }
}
