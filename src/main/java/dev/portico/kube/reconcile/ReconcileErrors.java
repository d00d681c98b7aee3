package dev.portico.kube.reconcile;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Backoff;
import dev.portico.kube.client.FailureKind;
import dev.portico.kube.watch.WatchCache;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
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
public final class ReconcileErrors {
  private static final Logger LOG = Logger.getLogger(ReconcileErrors.class);
  private static final Backoff RACE = new Backoff(Duration.ofMillis(100), Duration.ofMinutes(1));
  private static final Backoff TRANSIENT =
      new Backoff(Duration.ofSeconds(2), Duration.ofMinutes(1));

  /** Fixing RBAC or a quota sends no event, so it has to be noticed by trying. */
  private static final Backoff FORBIDDEN =
      new Backoff(Duration.ofSeconds(15), Duration.ofMinutes(5));

  /** A conflict normally ends with the next read. After this many it is reported. */
  private static final int QUIET_RACES = 8;

  /** A message with a request's id in it must not turn each status write into another try. */
  private static final Duration MESSAGE_LIFETIME = Duration.ofSeconds(30);

  private record FailureRun(int failures, Optional<Problem> shown, Instant shownAt) {}

  private final Clock clock;
  private final Map<ObjectKey, FailureRun> runs = new ConcurrentHashMap<>();

  public <P extends HasMetadata> ReconcileErrors(WatchCache<P> primaries, Clock clock) {
    this.clock = clock;
    primaries.listenFromNow(
        change -> {
          if (change.after().isEmpty()) {
            runs.remove(change.key());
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
      runs.remove(key);
      return Optional.empty();
    } catch (RuntimeException e) {
      if (isInterruption(e)) {
        return Optional.empty();
      }
      Optional<ApiFailure> failure = ApiFailure.causeOf(e);
      FailureKind kind = failure.map(ApiFailure::kind).orElse(FailureKind.UNAVAILABLE);
      FailureRun before =
          runs.getOrDefault(key, new FailureRun(0, Optional.empty(), Instant.EPOCH));
      FailureRun run = new FailureRun(before.failures() + 1, before.shown(), before.shownAt());
      if (!isRace(kind) || run.failures() > QUIET_RACES) {
        run = report(run, problem(primary, kind, failure), failure.isEmpty() ? e : null);
        run.shown().ifPresent(problem -> tryToShow(problem, show));
      }
      runs.put(key, run);
      return retryAfter(kind, run.failures());
    }
  }

  /** {@link #guard}, answered in the SDK's terms. */
  public <P extends HasMetadata> UpdateControl<P> reconcile(
      P primary, Runnable work, Consumer<Problem> show) {
    UpdateControl<P> control = UpdateControl.noUpdate();
    return guard(primary, work, show).map(control::rescheduleAfter).orElse(control);
  }

  private FailureRun report(FailureRun run, Problem problem, @Nullable RuntimeException bug) {
    Instant now = clock.instant();
    if (run.shown().filter(shown -> shown.reason().equals(problem.reason())).isEmpty()) {
      LOG.error(problem.message(), bug);
    } else if (now.isBefore(run.shownAt().plus(MESSAGE_LIFETIME))) {
      return run;
    }
    return new FailureRun(run.failures(), Optional.of(problem), now);
  }

  private static void tryToShow(Problem problem, Consumer<Problem> show) {
    try {
      show.accept(problem);
    } catch (RuntimeException e) {
      LOG.debug("Could not show a problem on its object; it is in the log.", e);
    }
  }

  private static Problem problem(
      HasMetadata primary, FailureKind kind, Optional<ApiFailure> failure) {
    ObjectField object = ObjectField.of(primary, "");
    String message =
        failure.map(ApiFailure::message).orElse("an internal error").replaceFirst("\\.$", "");
    return switch (kind) {
      case FORBIDDEN ->
          Reason.REQUEST_FORBIDDEN.at(
              object,
              "the API server forbade a write: " + message,
              "Check the operator's RBAC, and the namespace's quotas and admission policies");
      case INVALID ->
          Reason.REQUEST_INVALID.at(
              object,
              "the API server refused a write: " + message,
              "Correct the setting that it names");
      default ->
          Reason.REQUEST_FAILING.at(
              object,
              "reconciling keeps failing: " + message,
              "Portico keeps trying; check the operator's log and the cluster's webhooks");
    };
  }

  private static Optional<Duration> retryAfter(FailureKind kind, int failures) {
    return switch (kind) {
      case INVALID -> Optional.empty();
      case FORBIDDEN -> Optional.of(FORBIDDEN.after(failures));
      default -> Optional.of((isRace(kind) ? RACE : TRANSIENT).after(failures));
    };
  }

  private static boolean isRace(FailureKind kind) {
    return kind == FailureKind.CONFLICT
        || kind == FailureKind.ALREADY_EXISTS
        || kind == FailureKind.NOT_FOUND;
  }

  /** The operator is stopping, or has lost the Lease. */
  static boolean isInterruption(Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof InterruptedException || cause instanceof RejectedExecutionException) {
        return true;
      }
      if (cause instanceof AggregatedOperatorException several) {
        return several.getAggregatedExceptions().values().stream()
            .anyMatch(ReconcileErrors::isInterruption);
      }
    }
    return Thread.currentThread().isInterrupted();
  }
}
