package dev.portico.agent.layer2;

import dev.portico.agent.layer2.election.LeaseHeartbeats;
import dev.portico.agent.layer2.election.PeerView;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Watches all announcer Leases, and renews this node's. Renewal has its own thread, so that a slow
 * request cannot delay an announcement. A node with nothing to report has no Lease.
 */
final class AnnouncerLeases {

  /** The least time between renewals, which bypass the connection's rate limit. */
  private static final Duration MIN_GAP = Duration.ofMillis(100);

  private final ApiConnection api;
  private final ObjectKey key;
  private final WatchCache<Lease> cache;
  private final FailureLog failures;
  private final LeaseHeartbeats heartbeats;
  private final Thread renewer = DaemonThreads.named("announce-lease").newThread(this::renew);
  private AnnouncerReport latest;
  private AnnouncerReport written;

  AnnouncerLeases(
      ApiConnection api, Watches watches, ObjectKey node, FailureLog failures, Runnable onChange) {
    this.api = api;
    this.key = node.sibling(AnnouncerReport.leaseName(node.name()));
    this.failures = failures;
    heartbeats = new LeaseHeartbeats(node.name());
    latest = AnnouncerReport.empty(node.name());
    written = latest;
    cache =
        watches.add(
            WatchSpec.of(Lease.class)
                .inNamespace(node.namespace())
                .labelled(AnnouncerReport.LABEL));
    cache.listen(
        change -> {
          if (change.after().isPresent()) {
            heartbeats.observe(AnnouncerReport.of(change.after().get()), MonotonicClock.now());
          } else {
            heartbeats.forget(AnnouncerReport.of(change.before().orElseThrow()).node());
          }
          if (change.alters(lease -> lease.getMetadata().getAnnotations())) {
            onChange.run();
          }
        });
  }

  /** This node's stored report. Before the first {@link #publish}, it is the previous agent's. */
  Optional<AnnouncerReport> stored() {
    return cache.get(key).map(AnnouncerReport::of);
  }

  PeerView peers(long now) {
    return heartbeats.viewAt(now);
  }

  synchronized void publish(AnnouncerReport report) {
    if (renewer.getState() == Thread.State.NEW) {
      renewer.start();
    }
    if (!report.equals(latest)) {
      latest = report;
      notifyAll();
    }
  }

  /** Gives the last report a moment to be written, and stops renewing. */
  synchronized void finish(long timeoutMillis) throws InterruptedException {
    try {
      awaitWritten(true, timeoutMillis);
    } finally {
      renewer.interrupt();
    }
  }

  private void renew() {
    try {
      while (true) {
        long start = MonotonicClock.now();
        write(latest());
        DaemonThreads.sleep(MIN_GAP);
        awaitWritten(false, start + LeaseHeartbeats.RENEW_MILLIS - MonotonicClock.now());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  // The response is not cached: only seeing the write in the watch proves that the cache is
  // current.
  private void write(AnnouncerReport report) throws InterruptedException {
    Lease lease = report.toLease(key.namespace(), Instant.now());
    try {
      if (!report.isEmpty()) {
        api.apply(lease, AnnouncerReport.FIELD_MANAGER);
      } else if (cache.get(key).isPresent()) {
        api.client().resource(lease).delete();
      }
      wrote(report);
    } catch (RuntimeException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException("The agent is stopping");
      }
      String cause = ApiFailure.describe(e);
      failures.report("renew Lease " + key, cause, MonotonicClock.now());
      DaemonThreads.sleep(Duration.ofMillis(LeaseHeartbeats.RENEW_MILLIS / 2));
    }
  }

  private synchronized AnnouncerReport latest() {
    return latest;
  }

  private synchronized void wrote(AnnouncerReport report) {
    written = report;
    notifyAll();
  }

  private synchronized void awaitWritten(boolean expected, long millis)
      throws InterruptedException {
    long end = MonotonicClock.now() + millis;
    for (long left = millis;
        left > 0 && latest.equals(written) != expected;
        left = end - MonotonicClock.now()) {
      wait(left);
    }
  }
}
