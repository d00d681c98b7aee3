package dev.portico.operator.apiservice.diagnosis;

import java.time.Duration;
import java.util.Optional;

/**
 * Damps one endpoint's results: a change is confirmed only once it has repeated.
 *
 * @param confirmed empty until the first success, or the first confirmed failure
 * @param unconfirmed the latest result, if it differs from the confirmed one
 * @param streak how many results in a row agree with the unconfirmed one
 * @param flapWindow for how many more good results a failure would count as flapping
 */
public record DampedProbeResult(
    Optional<ProbeResult> confirmed,
    Optional<ProbeResult> unconfirmed,
    int streak,
    int flapWindow) {
  public static final DampedProbeResult NONE =
      new DampedProbeResult(Optional.empty(), Optional.empty(), 0, 0);

  private static final int FLAP_WINDOW = 10;

  public DampedProbeResult after(ProbeResult result, ProbeTiming timing) {
    if (confirmed.map(result::repeats).orElse(result.isGood())) {
      return settled(result, result.isGood() ? Math.max(0, flapWindow - 1) : flapWindow);
    }
    boolean flips = confirmed.map(old -> old.isGood() != result.isGood()).orElse(true);
    // An endpoint that fails in another way each time is failing all the same.
    boolean supports =
        unconfirmed
            .filter(last -> flips ? last.isGood() == result.isGood() : last.repeats(result))
            .isPresent();
    int count = supports ? streak + 1 : 1;
    boolean recovers = flips && result.isGood();
    if (count < (recovers ? timing.successes() : timing.failures())) {
      return new DampedProbeResult(confirmed, Optional.of(result), count, flapWindow);
    }
    return settled(result, recovers ? FLAP_WINDOW : flapWindow);
  }

  /** A change is checked at once, but a flapping endpoint must pass for whole intervals. */
  public Duration untilNextProbe(ProbeTiming timing) {
    boolean recoversFromFlap =
        flapWindow > 0
            && unconfirmed.filter(ProbeResult::isGood).isPresent()
            && confirmed.filter(ProbeResult::isGood).isEmpty();
    return unconfirmed.isEmpty() || recoversFromFlap ? timing.interval() : ProbeTiming.QUICK;
  }

  private static DampedProbeResult settled(ProbeResult result, int probation) {
    return new DampedProbeResult(Optional.of(result), Optional.empty(), 0, probation);
  }
}
