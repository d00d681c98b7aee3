package dev.portico.dataplane.node.announce;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.ExternalIpPolicy;
import dev.portico.dataplane.node.NodeCaches;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.dataplane.node.announce.plan.Roll;
import dev.portico.dataplane.node.announce.plan.Standing;
import dev.portico.dataplane.node.announce.plan.Survey;
import dev.portico.dataplane.node.iptables.Backend;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.Threads;
import dev.portico.kube.watch.Watches;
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

  /** Long enough to pass over a next in rank that has just died. */
  private static final long HANDOVER_MILLIS = Roll.LEASE_MILLIS + 3000;

  private static final long LAST_WRITE_MILLIS = 1000;

  /** Bounds the work that a flood of frames or changes can cause. */
  private static final Duration REST = Duration.ofMillis(10);

  private final ApiConnection api;
  private final Watches watches;
  private final NodeCaches caches;
  private final ObjectKey node;
  private final Faults faults;
  private final Journal journal;
  private final Demand demand;
  private final Leases leases;
  private final Semaphore news = new Semaphore(0);
  private final BlockingQueue<Proxy> started = new ArrayBlockingQueue<>(1);
  private final Thread thread = Threads.named("announcer").newThread(this::run);
  private volatile Report report;
  private volatile boolean speaking;
  private volatile boolean stopping;

  private record Proxy(Backend backend, BooleanSupplier serving) {}

  /** Built before the watches start. */
  public Announcer(
      ApiConnection api,
      Watches watches,
      NodeCaches caches,
      ExternalIpPolicy externalIps,
      MeterRegistry metrics,
      String namespace,
      Mode mode) {
    this.api = api;
    this.watches = watches;
    this.caches = caches;
    node = new ObjectKey(namespace, caches.nodeName());
    report = Report.silent(caches.nodeName());
    faults = new Faults(metrics);
    journal = new Journal(metrics);
    demand = new Demand(watches, caches, externalIps, mode, news::release);
    leases = new Leases(api, watches, node, faults, news::release);
    thread.start();
  }

  /**
   * Called once, when the caches have synced and the first rules are applied. Does not block.
   *
   * @param serving whether the rules are still current; while not, other nodes are preferred
   */
  public void start(Backend backend, BooleanSupplier serving) {
    started.add(new Proxy(backend, serving));
  }

  /** Hands the addresses over, unless the next agent is coming. What nobody takes stays. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    try {
      if (speaking && holdsAny()) {
        handOver();
      }
      thread.interrupt();
      thread.join(LAST_WRITE_MILLIS);
      if (speaking) {
        leases.publish(report.onLeaving());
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
    Interfaces.change(Interfaces.survey().changesTo(List.of()));
    Guard.removeAll();
  }

  private boolean holdsAny() {
    return report.standings().values().stream().anyMatch(Standing::answers);
  }

  private void handOver() throws InterruptedException {
    Optional<Node> self = caches.node();
    if (self.isPresent() && Rollout.bringsSuccessor(api, node.namespace(), self.get())) {
      LOG.info("Leaving the addresses to the next agent, so that their connections last.");
      return;
    }
    stopping = true;
    news.release();
    thread.join(HANDOVER_MILLIS);
    if (thread.isAlive()) {
      LOG.warn("Not every address was taken over in time. The rest stay until they expire.");
    }
  }

  private void run() {
    try {
      Proxy proxy = awaitStart();
      try (Speaker speaker = speaker(proxy.backend())) {
        speaking = true;
        while (step(speaker, proxy)) {
          Threads.sleep(REST);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** An agent that starts during an API outage must not let its predecessor's addresses expire. */
  private Proxy awaitStart() throws InterruptedException {
    while (true) {
      Proxy proxy = started.poll(WAIT_MILLIS, TimeUnit.MILLISECONDS);
      if (proxy != null) {
        return proxy;
      }
      try {
        if (!watches.isSynced()) {
          Survey survey = Interfaces.survey();
          Interfaces.change(
              survey.changesTo(survey.placed().stream().map(Survey.Placed::placement).toList()));
        }
      } catch (IOException e) {
        faults.report("renew the node's addresses", e.getMessage(), SteadyClock.now());
      }
    }
  }

  private Speaker speaker(Backend backend) throws InterruptedException {
    while (true) {
      long now = SteadyClock.now();
      try {
        Holdings holdings = new Holdings(backend, faults, now);
        return new Speaker(node.name(), holdings, new Wire(faults, news::release), journal, now);
      } catch (IOException e) {
        faults.report("read the node's addresses", e.getMessage(), now);
        Thread.sleep(WAIT_MILLIS);
      }
    }
  }

  /**
   * Moves, and waits until there is more to do. False once a stopping agent has done all it can.
   */
  private boolean step(Speaker speaker, Proxy proxy) throws InterruptedException {
    news.drainPermits();
    boolean last = stopping;
    long now = SteadyClock.now();
    try {
      boolean paused = last || !proxy.serving().getAsBoolean();
      report = speaker.step(demand.current(), leases.peers(now), paused, now);
      leases.publish(report);
      journal.count(report);
    } catch (RuntimeException bug) {
      faults.report("announce addresses", bug.toString(), now);
    }
    if (last && !report.standings().containsValue(Standing.RELEASING)) {
      return false;
    }
    if (speaker.isAtRest()) {
      news.acquire();
    } else {
      news.tryAcquire(TICK_MILLIS, TimeUnit.MILLISECONDS);
    }
    return true;
  }
}
