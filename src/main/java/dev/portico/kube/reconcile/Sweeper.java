package dev.portico.kube.reconcile;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.FailureKind;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * Removes what no reconciler will: the dependents of a primary that vanished unseen, and shared
 * objects whose last users left at the same moment.
 */
public final class Sweeper implements LeaderElection.Term {
  private static final Logger LOG = Logger.getLogger(Sweeper.class);
  private static final Duration PERIOD = Duration.ofSeconds(10);

  /** Looks in the caches, and makes no request unless it finds something. */
  public interface Sweep {
    void sweep();
  }

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("sweeper"));
  private final Set<Sweep> failing = new HashSet<>();

  @SuppressWarnings("FutureReturnValueIgnored") // run lets nothing escape
  public Sweeper(List<Sweep> sweeps) {
    timer.scheduleWithFixedDelay(
        () -> sweeps.forEach(this::run), 0, PERIOD.toSeconds(), TimeUnit.SECONDS);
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
