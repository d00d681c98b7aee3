package dev.portico.soak;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** Adds up how long each check failed after a round, so that a slow round names its cause. */
final class SettleReport {
  private record Wait(Duration total, String lastFinding) {}

  private final Duration start;
  private final Map<String, Wait> waits = new LinkedHashMap<>();
  private Duration lastFailure;

  SettleReport(Duration start) {
    this.start = start;
    lastFailure = start;
  }

  /** Charges the time since the previous failure to this check, and moves it to the end. */
  void failed(String check, String finding, Duration now) {
    Wait before = waits.remove(check);
    Duration total = now.minus(lastFailure).plus(before == null ? Duration.ZERO : before.total());
    waits.put(check, new Wait(total, finding));
    lastFailure = now;
  }

  /** One line for each check that failed. The one that was the last to hold comes last. */
  String describe(Duration now) {
    return "settled in %s, of which %s went to the checks that passed"
            .formatted(Timeline.seconds(now.minus(start)), Timeline.seconds(now.minus(lastFailure)))
        + waits.entrySet().stream()
            .map(
                wait ->
                    "\n    waited %s for %s; last finding: %s"
                        .formatted(
                            Timeline.seconds(wait.getValue().total()),
                            wait.getKey(),
                            wait.getValue().lastFinding()))
            .collect(Collectors.joining());
  }
}
