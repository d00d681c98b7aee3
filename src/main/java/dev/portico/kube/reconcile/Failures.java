package dev.portico.kube.reconcile;

import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Backoff;
import dev.portico.kube.client.Outcome;
import dev.portico.kube.watch.WatchCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.AggregatedOperatorException;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Handles what a reconcile throws, in place of the SDK, which retries everything alike and logs
 * each try. A run of failures is logged once and shown on the object, and nothing is ever given up.
 */
public final class Failures {
  private static final Logger LOG = Logger.getLogger(Failures.class);
  private static final Backoff RACE = new Backoff(Duration.ofMillis(100), Duration.ofMinutes(1));
  private static final Backoff TRANSIENT =
      new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

  /** Mending RBAC or a quota sends no event, so it has to be noticed by trying. */
  private static final Backoff FORBIDDEN =
      new Backoff(Duration.ofSeconds(15), Duration.ofMinutes(5));

  /** A race is settled by the next read. One that is lost this often is no race. */
  private static final int QUIET_RACES = 8;

  /** A message with a request's id in it must not turn each status write into another try. */
  private static final Duration MESSAGE_LIFETIME = Duration.ofSeconds(30);

  private record Streak(int failures, Optional<Problem> shown, Instant shownAt) {}

  private final Clock clock;
  private final Map<ObjectKey, Streak> streaks = new ConcurrentHashMap<>();

  public <P extends HasMetadata> Failures(WatchCache<P> primaries, Clock clock) {
    this.clock = clock;
    primaries.listenFromNow(
        change -> {
          if (change.after().isEmpty()) {
            streaks.remove(change.key());
          }
        });
  }

  /**
   * Runs the work, which should write the primary's status last: otherwise it and {@code show}
   * would undo each other.
   *
   * @return when to try again, if the work failed and waiting could cure it
   */
  public Optional<Duration> guard(HasMetadata primary, Runnable work, Consumer<Problem> show) {
    ObjectKey key = ObjectKey.of(primary);
    try {
      work.run();
      streaks.remove(key);
      return Optional.empty();
    } catch (RuntimeException e) {
      if (isInterruption(e)) {
        return Optional.empty();
      }
      Optional<ApiFailure> failure = ApiFailure.behind(e);
      Outcome outcome = failure.map(ApiFailure::outcome).orElse(Outcome.UNAVAILABLE);
      Streak before = streaks.getOrDefault(key, new Streak(0, Optional.empty(), Instant.EPOCH));
      Streak streak = new Streak(before.failures() + 1, before.shown(), before.shownAt());
      if (!isRace(outcome) || streak.failures() > QUIET_RACES) {
        streak = report(streak, problem(primary, outcome, failure), failure.isEmpty() ? e : null);
        streak.shown().ifPresent(problem -> tryToShow(problem, show));
      }
      streaks.put(key, streak);
      return retryAfter(outcome, streak.failures());
    }
  }

  /** {@link #guard}, answered in the SDK's terms. */
  public <P extends HasMetadata> UpdateControl<P> reconcile(
      P primary, Runnable work, Consumer<Problem> show) {
    UpdateControl<P> control = UpdateControl.noUpdate();
    return guard(primary, work, show).map(control::rescheduleAfter).orElse(control);
  }

  private Streak report(Streak streak, Problem problem, @Nullable RuntimeException bug) {
    Instant now = clock.instant();
    if (streak.shown().filter(shown -> shown.reason().equals(problem.reason())).isEmpty()) {
      LOG.error(problem.message(), bug);
    } else if (now.isBefore(streak.shownAt().plus(MESSAGE_LIFETIME))) {
      return streak;
    }
    return new Streak(streak.failures(), Optional.of(problem), now);
  }

  private static void tryToShow(Problem problem, Consumer<Problem> show) {
    try {
      show.accept(problem);
    } catch (RuntimeException e) {
      LOG.debug("Could not show a problem on its object; it is in the log.", e);
    }
  }

  private static Problem problem(
      HasMetadata primary, Outcome outcome, Optional<ApiFailure> failure) {
    Field object = Field.of(primary, "");
    String said =
        failure.map(ApiFailure::message).orElse("an internal error").replaceFirst("\\.$", "");
    return switch (outcome) {
      case FORBIDDEN ->
          Reason.REQUEST_FORBIDDEN.at(
              object,
              "the API server forbade a write: " + said,
              "Check the operator's RBAC, and the namespace's quotas and admission policies");
      case INVALID ->
          Reason.REQUEST_INVALID.at(
              object,
              "the API server refused a write: " + said,
              "Correct the setting that it names");
      default ->
          Reason.REQUEST_FAILING.at(
              object,
              "reconciling keeps failing: " + said,
              "Portico keeps trying; check the operator's log and the cluster's webhooks");
    };
  }

  private static Optional<Duration> retryAfter(Outcome outcome, int failures) {
    return switch (outcome) {
      case INVALID -> Optional.empty();
      case FORBIDDEN -> Optional.of(FORBIDDEN.after(failures));
      default -> Optional.of((isRace(outcome) ? RACE : TRANSIENT).after(failures));
    };
  }

  private static boolean isRace(Outcome outcome) {
    return outcome == Outcome.CONFLICT
        || outcome == Outcome.ALREADY_EXISTS
        || outcome == Outcome.NOT_FOUND;
  }

  /** The operator is stopping, or has lost the Lease. */
  static boolean isInterruption(Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof InterruptedException || cause instanceof RejectedExecutionException) {
        return true;
      }
      if (cause instanceof AggregatedOperatorException several) {
        return several.getAggregatedExceptions().values().stream()
            .anyMatch(Failures::isInterruption);
      }
    }
    return Thread.currentThread().isInterrupted();
  }
}
