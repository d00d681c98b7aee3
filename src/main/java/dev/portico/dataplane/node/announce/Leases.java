package dev.portico.dataplane.node.announce;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.announce.plan.Peers;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.dataplane.node.announce.plan.Roll;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Patches;
import dev.portico.kube.client.Threads;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import java.time.Duration;
import java.time.Instant;

/**
 * Watches every agent's Lease, and renews this one's on a thread of its own, so that no request can
 * hold up an address. A node with nothing to say has no Lease.
 */
public final class Leases {
  public static final String FIELD_MANAGER = "portico-announce";

  /** Renewals bypass the connection's rate limit, so they have their own. */
  private static final Duration MIN_GAP = Duration.ofMillis(100);

  private final ApiConnection api;
  private final ObjectKey key;
  private final WatchCache<Lease> cache;
  private final Faults faults;
  private final Roll roll;
  private final Thread renewer = Threads.named("announce-lease").newThread(this::renew);
  private Report latest;
  private Report written;

  Leases(ApiConnection api, Watches watches, ObjectKey node, Faults faults, Runnable onNews) {
    this.api = api;
    this.key = node.sibling(Report.leaseName(node.name()));
    this.faults = faults;
    roll = new Roll(node.name());
    latest = Report.silent(node.name());
    written = latest;
    cache = watches.add(in(node.namespace()));
    cache.listen(
        change -> {
          if (change.after().isPresent()) {
            roll.saw(Report.of(change.after().get()), SteadyClock.now());
          } else {
            roll.forget(Report.of(change.before().orElseThrow()).node());
          }
          if (change.alters(lease -> lease.getMetadata().getAnnotations())) {
            onNews.run();
          }
        });
  }

  public static WatchSpec<Lease> in(String namespace) {
    return WatchSpec.of(Lease.class).inNamespace(namespace).labelled(Report.LABEL);
  }

  /** For server-side apply. */
  public static PatchContext applying() {
    return Patches.forcedApply(FIELD_MANAGER);
  }

  Peers peers(long now) {
    return roll.at(now);
  }

  synchronized void publish(Report report) {
    if (renewer.getState() == Thread.State.NEW) {
      renewer.start();
    }
    if (!report.equals(latest)) {
      latest = report;
      notifyAll();
    }
  }

  /** Gives the last report a moment to be written, and stops renewing. */
  synchronized void finish(long patienceMillis) throws InterruptedException {
    try {
      awaitWritten(true, patienceMillis);
    } finally {
      renewer.interrupt();
    }
  }

  private void renew() {
    try {
      while (true) {
        long start = SteadyClock.now();
        write(latest());
        Threads.sleep(MIN_GAP);
        awaitWritten(false, start + Roll.RENEW_MILLIS - SteadyClock.now());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  // The answer stays out of the cache: only the watch's echo shows that the cache is current.
  private void write(Report report) throws InterruptedException {
    Lease lease = report.toLease(key.namespace(), Instant.now());
    try {
      if (!report.standings().isEmpty()) {
        api.client().resource(lease).patch(applying(), api.json().valueToTree(lease).toString());
      } else if (cache.get(key).isPresent()) {
        api.client().resource(lease).delete();
      }
      wrote(report);
    } catch (RuntimeException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException("The agent is stopping");
      }
      String cause = ApiFailure.describe(e);
      faults.report("renew Lease " + key, cause, SteadyClock.now());
      Threads.sleep(Duration.ofMillis(Roll.RENEW_MILLIS / 2));
    }
  }

  private synchronized Report latest() {
    return latest;
  }

  private synchronized void wrote(Report report) {
    written = report;
    notifyAll();
  }

  private synchronized void awaitWritten(boolean expected, long millis)
      throws InterruptedException {
    long end = SteadyClock.now() + millis;
    for (long left = millis;
        left > 0 && latest.equals(written) != expected;
        left = end - SteadyClock.now()) {
      wait(left);
    }
  }
}
