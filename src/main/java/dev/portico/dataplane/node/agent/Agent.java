package dev.portico.dataplane.node.agent;

import dev.portico.dataplane.node.ExternalIpPolicy;
import dev.portico.dataplane.node.NodeCaches;
import dev.portico.dataplane.node.announce.Announcer;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.Watches;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.CountDownLatch;

/** One node's agent, from the first list until it is stopped. Its rules outlive it. */
public final class Agent {
  /** What the command line decides. */
  public record Setup(
      String nodeName, String namespace, Mode mode, ExternalIpPolicy.Setting externalIps) {}

  private final Setup setup;
  private final ApiConnection api;
  private final MeterRegistry metrics;
  private volatile boolean ready;

  public Agent(Setup setup, ApiConnection api, MeterRegistry metrics) {
    this.setup = setup;
    this.api = api;
    this.metrics = metrics;
  }

  public boolean isReady() {
    return ready;
  }

  /** Serves until the thread is interrupted. */
  public void run() throws InterruptedException {
    try (Watches watches = new Watches(api, metrics)) {
      NodeCaches caches = NodeCaches.addTo(watches, setup.nodeName());
      ExternalIpPolicy externalIps =
          new ExternalIpPolicy(setup.externalIps(), watches, caches, service -> {});
      try (Announcer announcer =
          new Announcer(
              api, watches, caches, externalIps, metrics, setup.namespace(), setup.mode())) {
        watches.start();
        watches.awaitSynced();
        ready = true;
        announcer.start();
        new CountDownLatch(1).await();
      }
    }
  }
}
