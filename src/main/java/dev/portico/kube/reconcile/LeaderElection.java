package dev.portico.kube.reconcile;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.FailureKind;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElector;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectorBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaderElectionRecord;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.fabric8.kubernetes.client.utils.Utils;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Leader election. A process that loses the Lease stops its work and becomes a candidate again with
 * its caches intact, where the SDK's election would exit and make a recovering API server list
 * everything.
 */
public final class LeaderElection {
  private static final Logger LOG = Logger.getLogger(LeaderElection.class);
  private static final Duration LEASE_DURATION = Duration.ofSeconds(15);
  private static final Duration RENEW_DEADLINE = Duration.ofSeconds(10);
  private static final Duration RETRY_PERIOD = Duration.ofSeconds(2);

  /** The work of one term as leader. Once closed, it writes nothing more. */
  public interface Term extends AutoCloseable {
    @Override
    void close();
  }

  private final KubernetesClient client;
  private final ObservedLock lock;
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(DaemonThreads.named("election"));

  /** Opened by a successful write. The elector would lead on merely reading its own old name. */
  private volatile CountDownLatch won = new CountDownLatch(1);

  private volatile long renewedAt;
  private volatile boolean forbidden;

  public LeaderElection(ApiConnection api, ObjectKey lease, String identity) {
    this.client = api.client();
    this.lock = new ObservedLock(lease, identity);
  }

  public boolean isForbidden() {
    return forbidden;
  }

  /** Runs one term after another until the thread is interrupted, then hands the Lease over. */
  public void run(Supplier<Term> terms) throws InterruptedException {
    while (true) {
      won = new CountDownLatch(1);
      CountDownLatch lost = new CountDownLatch(1);
      LeaderElector elector = elector(new LeaderCallbacks(() -> {}, lost::countDown, leader -> {}));
      CompletableFuture<?> campaign = elector.start();
      try {
        won.await();
        lead(terms, lost);
        LOG.warn("Lost the Lease; standing by.");
      } catch (InterruptedException e) {
        campaign.cancel(false);
        release(elector);
        throw e;
      } finally {
        campaign.cancel(false);
      }
    }
  }

  private void lead(Supplier<Term> terms, CountDownLatch lost) throws InterruptedException {
    LOG.infof("Leading as %s.", lock.identity());
    try (Term unused = terms.get()) {
      // The elector cannot notice its deadline while a request hangs, so it is kept here too.
      long left = RENEW_DEADLINE.toNanos();
      while (left > 0
          && !lost.await(Math.min(left, RETRY_PERIOD.toNanos()), TimeUnit.NANOSECONDS)) {
        left = renewedAt + RENEW_DEADLINE.toNanos() - System.nanoTime();
      }
    }
  }

  private static void release(LeaderElector elector) {
    try {
      elector.release();
    } catch (KubernetesClientException e) {
      LOG.debug("Could not hand the Lease over; it will expire.", e);
    }
  }

  private LeaderElector elector(LeaderCallbacks callbacks) {
    return new LeaderElectorBuilder(client, executor)
        .withConfig(
            new LeaderElectionConfig(
                lock, LEASE_DURATION, RENEW_DEADLINE, RETRY_PERIOD, callbacks, false, "portico"))
        .build();
  }

  private final class ObservedLock extends LeaseLock {
    ObservedLock(ObjectKey lease, String identity) {
      super(lease.namespace(), lease.name(), identity);
    }

    @Override
    public synchronized @Nullable LeaderElectionRecord get(KubernetesClient through) {
      LeaderElectionRecord record = observed(() -> super.get(through));
      forbidden &=
          record == null
              || Utils.isNullOrEmpty(record.getHolderIdentity())
              || identity().equals(record.getHolderIdentity());
      return record;
    }

    @Override
    public synchronized void create(KubernetesClient through, LeaderElectionRecord record) {
      write(() -> super.create(through, record));
    }

    @Override
    public synchronized void update(KubernetesClient through, LeaderElectionRecord record) {
      write(() -> super.update(through, record));
    }

    private void write(Runnable request) {
      renewedAt =
          observed(
              () -> {
                long sentAt = System.nanoTime();
                request.run();
                return sentAt;
              });
      forbidden = false;
      won.countDown();
    }

    private <T> T observed(Supplier<T> request) {
      try {
        return request.get();
      } catch (KubernetesClientException e) {
        // Not found, on a write, is a namespace that does not exist.
        ApiFailure.causeOf(e)
            .filter(
                failure ->
                    failure.kind() == FailureKind.FORBIDDEN
                        || failure.kind() == FailureKind.NOT_FOUND)
            .filter(failure -> !forbidden)
            .ifPresent(
                failure -> {
                  forbidden = true;
                  LOG.errorf(
                      "Access to %s is denied, so nothing is reconciled: %s. Check this process's"
                          + " namespace, credentials and RBAC.",
                      describe(), failure.message());
                });
        throw e;
      }
    }
  }
}
