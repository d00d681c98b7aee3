package dev.portico.dataplane.node.conntrack;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.LocalAddresses;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.IpPort;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.dataplane.node.plan.PortPlan;
import dev.portico.dataplane.node.plan.UdpFlows;
import dev.portico.kube.client.Backoff;
import dev.portico.kube.client.Threads;
import dev.portico.routing.Family;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/**
 * Deletes one family's stale UDP flows, on a thread of its own. It compares the kernel's table with
 * the Services in force, so it does not matter which changes led there, or which attempts failed.
 */
public final class FlowCleaner implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(FlowCleaner.class);
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(10));

  private final Conntrack conntrack;
  private final Supplier<NodeProfile> node;
  private final Counter deleted;
  private final Counter failures;
  private final UdpFlows flows = new UdpFlows();
  private final LateAnswers lateAnswers = new LateAnswers();
  private final Semaphore needed = new Semaphore(0);
  private final Thread thread;

  public FlowCleaner(Family family, Supplier<NodeProfile> node, MeterRegistry metrics) {
    this.conntrack = new Conntrack(family);
    this.node = node;
    this.deleted = metrics.counter("portico.agent.udp.flows.deleted", "family", family.toString());
    this.failures =
        metrics.counter("portico.agent.udp.cleanup.failures", "family", family.toString());
    this.thread = Threads.named("conntrack-" + family).newThread(this::run);
  }

  /**
   * Takes the ports of Services whose rules are in the kernel. The first call names them all.
   *
   * @param rulesWereMissing whether packets may have passed untranslated
   */
  public synchronized void update(
      Map<ObjectKey, List<PortPlan>> services, boolean rulesWereMissing) {
    boolean first = thread.getState() == Thread.State.NEW;
    boolean changed = first || rulesWereMissing;
    for (Map.Entry<ObjectKey, List<PortPlan>> service : services.entrySet()) {
      changed |= flows.update(service.getKey(), service.getValue());
    }
    if (changed) {
      needed.release();
    }
    if (first) {
      thread.start();
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    try {
      int failed = 0;
      while (true) {
        Optional<Duration> pause = lateAnswers.nextLook(Instant.now());
        if (pause.isPresent()) {
          needed.tryAcquire(pause.get().toMillis(), TimeUnit.MILLISECONDS);
        } else {
          needed.acquire();
        }
        needed.drainPermits();
        try {
          clean();
          failed = 0;
        } catch (IOException e) {
          failures.increment();
          if (++failed == 1) {
            LOG.warnf("Cannot clear stale UDP flows, and will keep trying: %s", e.getMessage());
          }
          Threads.sleep(RETRY.after(failed));
          needed.release();
        }
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void clean() throws IOException, InterruptedException {
    long version;
    synchronized (this) {
      version = flows.version();
    }
    Conntrack.Listing tracked = conntrack.list(lateAnswers.senders());
    Set<Ip> nodePortIps =
        tracked.flows().isEmpty() ? Set.of() : LocalAddresses.withNodePorts(node.get());
    for (UdpFlows.Flow flow : tracked.flows()) {
      if (isStale(flow, nodePortIps)) {
        if (flow.backend().equals(flow.destination())) {
          lateAnswers.expect(flow.destination(), Instant.now());
        }
        deleted.increment(conntrack.delete(flow));
      }
    }
    for (IpPort sender : tracked.backwards()) {
      if (isStale(new UdpFlows.Flow(sender, sender, false), nodePortIps)) {
        lateAnswers.found(Instant.now());
        deleted.increment(conntrack.deleteFrom(sender));
      }
    }
    synchronized (this) {
      flows.cleanedUpTo(version);
    }
  }

  private synchronized boolean isStale(UdpFlows.Flow flow, Set<Ip> nodePortIps) {
    return flows.isStale(flow, nodePortIps);
  }
}
