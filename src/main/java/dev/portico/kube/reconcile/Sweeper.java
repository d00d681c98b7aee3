package dev.portico.kube.reconcile;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.FailureKind;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/**
 * Removes what no reconciler will: the dependents of a primary that vanished unseen, and shared
 * objects whose last users left at the same moment.
 */
public final class Sweeper implements LeaderElection.Term {
  private static final Logger LOG = Logger.getLogger(Sweeper.class);
  private static final Duration PERIOD = Duration.ofSeconds(10);
  private static final Duration GATHER = Duration.ofMillis(100);

  /** Looks in the caches, and makes no request unless it finds something. */
  public interface Sweep {
    void sweep();

    /** Is given the means to ask for a round before the next one is due. */
    default void wakeWith(Runnable wake) {}
  }

  /** It ignores a wake that comes after the term has ended. */
  private final ScheduledExecutorService timer =
      new ScheduledThreadPoolExecutor(
          1, DaemonThreads.named("sweeper"), new ThreadPoolExecutor.DiscardPolicy());

  private final Set<Sweep> failing = new HashSet<>();

  @SuppressWarnings("FutureReturnValueIgnored") // run lets nothing escape
  public Sweeper(List<Sweep> sweeps) {
    timer.scheduleWithFixedDelay(
        () -> sweeps.forEach(this::run), 0, PERIOD.toSeconds(), TimeUnit.SECONDS);
    sweeps.forEach(sweep -> sweep.wakeWith(waker(sweep)));
  }

  /** Calls that come close together share a round. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private Runnable waker(Sweep sweep) {
    AtomicBoolean due = new AtomicBoolean();
    Runnable round =
        () -> {
          due.set(false);
          run(sweep);
        };
    return () -> {
      if (!due.getAndSet(true)) {
        timer.schedule(round, GATHER.toMillis(), TimeUnit.MILLISECONDS);
      }
    };
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private void run(Sweep sweep) {
    try {
      sweep.sweep();
      failing.remove(sweep);
    } catch (RuntimeException e) {
      if (!ReconcileErrors.isInterruption(e)
          && !ApiFailure.is(FailureKind.CONFLICT, e)
          && failing.add(sweep)) {
        LOG.warnf("Cannot remove unused objects, and will keep trying: %s", ApiFailure.describe(e));
      }
    }
  }
}
