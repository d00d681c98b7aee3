package dev.portico.apiservice.plan;

import java.time.Duration;
import java.util.Optional;

/**
 * Damps one endpoint's readings: a change is believed only once it has repeated.
 *
 * @param believed empty until the first success, or the first confirmed failure
 * @param doubt the latest reading, if it differs from the believed one
 * @param streak how many readings in a row support the doubt
 * @param probation for how many more good readings a failure would count as a relapse
 */
public record Belief(
    Optional<Reading> believed, Optional<Reading> doubt, int streak, int probation) {
  public static final Belief NONE = new Belief(Optional.empty(), Optional.empty(), 0, 0);

  private static final int PROBATION = 10;

  public Belief after(Reading reading, Pace pace) {
    if (believed.map(reading::repeats).orElse(reading.isGood())) {
      return settled(reading, reading.isGood() ? Math.max(0, probation - 1) : probation);
    }
    boolean flips = believed.map(old -> old.isGood() != reading.isGood()).orElse(true);
    // An endpoint that fails in another way each time is failing all the same.
    boolean supports =
        doubt
            .filter(last -> flips ? last.isGood() == reading.isGood() : last.repeats(reading))
            .isPresent();
    int count = supports ? streak + 1 : 1;
    boolean recovers = flips && reading.isGood();
    if (count < (recovers ? pace.successes() : pace.failures())) {
      return new Belief(believed, Optional.of(reading), count, probation);
    }
    return settled(reading, recovers ? PROBATION : probation);
  }

  /** A change is checked at once, but one that has relapsed must stay well for whole intervals. */
  public Duration untilNextProbe(Pace pace) {
    boolean recoversFromRelapse =
        probation > 0
            && doubt.filter(Reading::isGood).isPresent()
            && believed.filter(Reading::isGood).isEmpty();
    return doubt.isEmpty() || recoversFromRelapse ? pace.interval() : Pace.QUICK;
  }

  private static Belief settled(Reading reading, int probation) {
    return new Belief(Optional.of(reading), Optional.empty(), 0, probation);
  }
}
