package dev.portico.agent.conntrack;

import dev.portico.agent.node.LocalAddresses;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.agent.services.UdpFlows;
import dev.portico.kube.client.Backoff;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/**
 * Deletes one family's stale UDP flows on its own thread. Each run compares the whole conntrack
 * table with the current Services, so missed changes and failed runs do no harm. After a repair of
 * the rules it also deletes the TCP connections that began without them.
 */
public final class FlowCleaner implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(FlowCleaner.class);
  private static final Backoff RETRY = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(10));

  private final Conntrack conntrack;
  private final Supplier<NodeProfile> node;
  private final Counter deleted;
  private final Counter failures;
  private final UdpFlows flows = new UdpFlows();
  private final ReversedFlowChecks reversedFlows = new ReversedFlowChecks();
  private final Semaphore needed = new Semaphore(0);
  private final AtomicBoolean rulesRepaired = new AtomicBoolean();
  private final Thread thread;

  public FlowCleaner(IpFamily family, Supplier<NodeProfile> node, MeterRegistry metrics) {
    this.conntrack = new Conntrack(family);
    this.node = node;
    this.deleted = metrics.counter("portico.agent.udp.flows.deleted", "family", family.toString());
    this.failures =
        metrics.counter("portico.agent.udp.cleanup.failures", "family", family.toString());
    this.thread = DaemonThreads.named("conntrack-" + family).newThread(this::run);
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
    if (rulesWereMissing) {
      rulesRepaired.set(true);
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
        Optional<Duration> pause = reversedFlows.nextCheck(Instant.now());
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
          DaemonThreads.sleep(RETRY.after(failed));
          needed.release();
        }
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void clean() throws IOException, InterruptedException {
    if (rulesRepaired.getAndSet(false)) {
      conntrack.deleteUnansweredTcp();
    }
    long version;
    synchronized (this) {
      version = flows.version();
    }
    Set<IpPort> senders = reversedFlows.senders();
    Set<IpAddress> nodePortIps = LocalAddresses.withNodePorts(node.get());
    Predicate<ConntrackEntry> reversed =
        entry ->
            senders.contains(entry.client())
                && entry.replyTo().equals(entry.client())
                && isStale(new UdpFlows.Flow(entry.client(), entry.client(), false), nodePortIps);
    NetlinkDeletion deletion = new NetlinkDeletion();
    Instant now = Instant.now();
    conntrack.scanUdp(
        entry -> {
          if (reversed.test(entry)) {
            reversedFlows.found(now);
            deletion.add(entry);
          } else if (isStale(entry.flow(), nodePortIps)) {
            if (entry.flow().backend().equals(entry.flow().destination())) {
              reversedFlows.expect(entry.flow().destination(), now);
            }
            deletion.add(entry);
          }
        });
    deleted.increment(deletion.send());
    synchronized (this) {
      flows.cleanedUpTo(version);
    }
  }

  private synchronized boolean isStale(UdpFlows.Flow flow, Set<IpAddress> nodePortIps) {
    return flows.isStale(flow, nodePortIps);
  }
}
