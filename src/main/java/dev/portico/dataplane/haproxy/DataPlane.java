package dev.portico.dataplane.haproxy;

import dev.portico.api.HaproxyPod;
import dev.portico.dataplane.haproxy.engine.Engine;
import dev.portico.dataplane.haproxy.process.ThisMachine;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.Threads;
import dev.portico.kube.watch.Watches;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;

/** One HAProxy pod: the watches, the supervisor and the reporter, from start to drained. */
public final class DataPlane {
  private static final Logger LOG = Logger.getLogger(DataPlane.class);

  /** Which load balancer this is, and the pod that it runs in. */
  public record Identity(String loadBalancer, String namespace, String podName) {}

  private final Identity identity;
  private final Engine.Setup setup;
  private final ApiConnection api;
  private final MeterRegistry metrics;
  private volatile BooleanSupplier ready = () -> false;

  public DataPlane(
      Identity identity, Engine.Setup setup, ApiConnection api, MeterRegistry metrics) {
    this.identity = identity;
    this.setup = setup;
    this.api = api;
    this.metrics = metrics;
  }

  public boolean isReady() {
    return ready.getAsBoolean();
  }

  /** Serves until the thread is interrupted, and then drains. */
  public void run() throws IOException, InterruptedException {
    Inbox inbox = new Inbox();
    LastSettings lastSettings = new LastSettings(setup.stateDirectory());
    lastSettings.read().ifPresent(inbox::loadBalancer);
    try (Watches watches = new Watches(api, metrics);
        ExternalNames externalNames =
            new ExternalNames(
                ExternalNames.Resolver.SYSTEM, ExternalNames.REFRESH, inbox::externalName)) {
      Feed feed = new Feed(identity, watches, inbox, externalNames, ThisMachine.reachesIpv4());
      try (Engine engine = new Engine(setup, feed, metrics);
          Reporter reporter =
              new Reporter(
                  Reporter.toConfigMap(api.client(), identity), feed::isAwaited, Reporter.REPEAT)) {
        ready = engine::isServing;
        reporter.start();
        watches.start();
        Supervisor supervisor =
            new Supervisor(inbox, engine, externalNames, lastSettings, reporter::offer);
        supervise(supervisor, watches, feed);
        engine.drain(HaproxyPod.DRAIN_TIMEOUT);
      }
    }
  }

  /**
   * The supervisor has its own thread, so that an interrupt cannot land in the middle of a change.
   */
  private void supervise(Supervisor supervisor, Watches watches, Feed feed)
      throws IOException, InterruptedException {
    ExecutorService threads = Executors.newCachedThreadPool(Threads.named("haproxy-supervisor"));
    try {
      threads.execute(() -> openWhenSynced(watches, feed));
      Future<?> loop =
          threads.submit(
              () -> {
                supervisor.run();
                return true;
              });
      try {
        loop.get();
      } catch (InterruptedException stopping) {
        LOG.info("Stopping: no longer ready, and soon no longer accepting connections");
        ready = () -> false;
        Threads.sleep(HaproxyPod.DRAIN_DELAY);
        supervisor.stop();
        loop.get();
      }
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException cause) {
        throw cause;
      }
      throw new IllegalStateException("The supervisor failed", e);
    } finally {
      threads.shutdownNow();
    }
  }

  private static void openWhenSynced(Watches watches, Feed feed) {
    try {
      watches.awaitSynced();
      feed.synced();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
