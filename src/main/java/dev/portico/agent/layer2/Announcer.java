package dev.portico.agent.layer2;

import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.layer2.election.ForwardingRules;
import dev.portico.agent.layer2.election.GuardRules;
import dev.portico.agent.layer2.election.NodeInterfaces;
import dev.portico.agent.node.ExternalIpPolicy;
import dev.portico.agent.node.NodeCaches;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.watch.Watches;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;

/** Announces pool addresses on this node's segment, from the agent's start to its stop. */
public final class Announcer implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Announcer.class);
  private static final long TICK_MILLIS = 200;
  private static final long WAIT_MILLIS = 10_000;

  /** Long enough to skip a next candidate that has just died and whose Lease must expire first. */
  private static final long HANDOVER_MILLIS = AnnouncerReport.LEASE_MILLIS + 3000;

  private static final long LAST_WRITE_MILLIS = 1000;

  /** Bounds the work that a flood of frames or changes can cause. */
  private static final Duration MIN_STEP_GAP = Duration.ofMillis(10);

  private final ApiConnection api;
  private final Watches watches;
  private final NodeCaches caches;
  private final ObjectKey node;
  private final FailureLog failures;
  private final AnnouncementLog log;
  private final AddressesToAnnounce toAnnounce;
  private final AnnouncerLeases leases;
  private final Semaphore wakeUps = new Semaphore(0);
  private final BlockingQueue<Proxy> started = new ArrayBlockingQueue<>(1);
  private final Thread thread = DaemonThreads.named("announcer").newThread(this::run);
  private volatile AnnouncerReport report;
  private volatile boolean running;
  private volatile boolean stopping;

  private record Proxy(IptablesBackend backend, BooleanSupplier serving) {}

  /** Must be created before the watches start. */
  public Announcer(
      ApiConnection api,
      Watches watches,
      NodeCaches caches,
      ExternalIpPolicy externalIps,
      MeterRegistry metrics,
      String namespace,
      NodeAgentSpec.Mode mode) {
    this.api = api;
    this.watches = watches;
    this.caches = caches;
    node = new ObjectKey(namespace, caches.nodeName());
    report = AnnouncerReport.empty(caches.nodeName());
    failures = new FailureLog(metrics);
    log = new AnnouncementLog(metrics);
    toAnnounce = new AddressesToAnnounce(watches, caches, externalIps, mode, wakeUps::release);
    leases = new AnnouncerLeases(api, watches, node, failures, wakeUps::release);
    thread.start();
  }

  /**
   * Called once, when the caches have synced and the first rules are applied. Does not block.
   *
   * @param serving whether the rules are still current; while not, other nodes are preferred
   */
  public void start(IptablesBackend backend, BooleanSupplier serving) {
    started.add(new Proxy(backend, serving));
  }

  /**
   * Hands the addresses over, unless a new agent is replacing this one. Addresses that no other
   * node takes stay here.
   */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    try {
      if (running && holdsAny()) {
        handOver();
      }
      thread.interrupt();
      thread.join(LAST_WRITE_MILLIS);
      if (running) {
        leases.publish(report.atShutdown());
        leases.finish(LAST_WRITE_MILLIS);
      }
    } catch (InterruptedException e) {
      thread.interrupt();
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Gives up every held address and its rules, without the API server.
   *
   * @throws IOException if something is left, so that it is called again
   */
  public static void removeAll() throws IOException, InterruptedException {
    InterfaceAddresses.change(InterfaceAddresses.read().changesTo(List.of()));
    for (IpFamily family : IpFamily.values()) {
      for (IptablesBackend backend : IptablesBackend.values()) {
        new MangleChains(family, backend, GuardRules.CHAINS).remove();
        new MangleChains(family, backend, ForwardingRules.CHAINS).remove();
      }
    }
  }

  private boolean holdsAny() {
    return report.roles().values().stream().anyMatch(AnnouncerRole::answers);
  }

  private void handOver() throws InterruptedException {
    Optional<Node> self = caches.node();
    if (self.isPresent() && AgentReplacement.isBeingReplaced(api, node.namespace(), self.get())) {
      LOG.info("Leaving the addresses to the next agent, so that their connections last.");
      return;
    }
    stopping = true;
    wakeUps.release();
    thread.join(HANDOVER_MILLIS);
    if (thread.isAlive()) {
      LOG.warn("Not every address was taken over in time. The rest stay until they expire.");
    }
  }

  private void run() {
    try {
      Proxy proxy = awaitStart();
      try (Speaker speaker = speaker(proxy.backend())) {
        running = true;
        while (step(speaker, proxy)) {
          DaemonThreads.sleep(MIN_STEP_GAP);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Waits for {@link #start}. Meanwhile it renews the previous agent's addresses, which would
   * otherwise expire during an API outage.
   */
  private Proxy awaitStart() throws InterruptedException {
    while (true) {
      Proxy proxy = started.poll(WAIT_MILLIS, TimeUnit.MILLISECONDS);
      if (proxy != null) {
        return proxy;
      }
      try {
        if (!watches.isSynced()) {
          NodeInterfaces interfaces = InterfaceAddresses.read();
          InterfaceAddresses.change(
              interfaces.changesTo(
                  interfaces.assigned().stream()
                      .map(NodeInterfaces.AssignedAddress::placement)
                      .toList()));
        }
      } catch (IOException e) {
        failures.report("renew the node's addresses", e.getMessage(), MonotonicClock.now());
      }
    }
  }

  private Speaker speaker(IptablesBackend backend) throws InterruptedException {
    while (true) {
      long now = MonotonicClock.now();
      try {
        HeldAddresses heldAddresses = new HeldAddresses(backend, failures, now);
        ConnectionDraining draining = new ConnectionDraining(backend, failures, now);
        leases.stored().ifPresent(last -> draining.resume(last.draining(), now));
        return new Speaker(
            node.name(),
            heldAddresses,
            draining,
            new NeighborSockets(failures, wakeUps::release),
            log,
            now);
      } catch (IOException e) {
        failures.report("read the node's addresses", e.getMessage(), now);
        Thread.sleep(WAIT_MILLIS);
      }
    }
  }

  /** Runs one step and waits for work. False once a stopping agent has released all it can. */
  private boolean step(Speaker speaker, Proxy proxy) throws InterruptedException {
    wakeUps.drainPermits();
    boolean last = stopping;
    long now = MonotonicClock.now();
    try {
      boolean paused = last || !proxy.serving().getAsBoolean();
      report =
          speaker.step(toAnnounce.current(), toAnnounce.pooled(), leases.peers(now), paused, now);
      leases.publish(report);
      log.updateGauges(report);
    } catch (RuntimeException bug) {
      failures.report("announce addresses", bug.toString(), now);
    }
    if (last && !report.roles().containsValue(AnnouncerRole.RELEASING)) {
      return false;
    }
    if (speaker.isAtRest()) {
      wakeUps.acquire();
    } else {
      wakeUps.tryAcquire(TICK_MILLIS, TimeUnit.MILLISECONDS);
    }
    return true;
  }
}
