package dev.portico.proxy;

import dev.portico.api.HaproxyPod;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.watch.Watches;
import dev.portico.proxy.engine.HaproxyEngine;
import dev.portico.proxy.process.ContainerCapacity;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;

/** One HAProxy pod: the watches, the supervisor and the reporter, from start to drained. */
public final class ProxyProcess {
  private static final Logger LOG = Logger.getLogger(ProxyProcess.class);

  /** Which load balancer this is, and the pod that it runs in. */
  public record Identity(String loadBalancer, String namespace, String podName) {}

  private final Identity identity;
  private final HaproxyEngine.Setup setup;
  private final ApiConnection api;
  private final MeterRegistry metrics;
  private volatile BooleanSupplier ready = () -> false;

  public ProxyProcess(
      Identity identity, HaproxyEngine.Setup setup, ApiConnection api, MeterRegistry metrics) {
    this.identity = identity;
    this.setup = setup;
    this.api = api;
    this.metrics = metrics;
  }

  public boolean isReady() {
    return ready.getAsBoolean();
  }

  /** Serves until the thread is interrupted, and then drains. */
  public void run(Duration drainTimeout) throws IOException, InterruptedException {
    ChangeQueue queue = new ChangeQueue(ChangeQueue.MAX_PAUSE);
    SavedLoadBalancerSpec savedSpec = new SavedLoadBalancerSpec(setup.stateDirectory());
    savedSpec.read().ifPresent(queue::loadBalancer);
    try (Watches watches = new Watches(api, metrics);
        ExternalNameResolver externalNames =
            new ExternalNameResolver(
                ExternalNameResolver.Resolver.SYSTEM,
                ExternalNameResolver.REFRESH,
                queue::externalName)) {
      ProxyCaches caches =
          new ProxyCaches(identity, watches, queue, externalNames, ContainerCapacity.reachesIpv4());
      try (HaproxyEngine engine = new HaproxyEngine(setup, caches, metrics);
          ProxyReporter reporter =
              new ProxyReporter(
                  ProxyReporter.toConfigMap(api.client(), identity),
                  caches::isAwaited,
                  ProxyReporter.REPEAT)) {
        ready = engine::isServing;
        reporter.start();
        watches.start();
        Supervisor supervisor =
            new Supervisor(queue, engine, externalNames, savedSpec, reporter::offer);
        supervise(supervisor, watches, caches, drainTimeout);
      }
    }
  }

  /**
   * The supervisor has its own thread, so that an interrupt cannot land in the middle of a change.
   */
  private void supervise(
      Supervisor supervisor, Watches watches, ProxyCaches caches, Duration drainTimeout)
      throws IOException, InterruptedException {
    ExecutorService threads =
        Executors.newCachedThreadPool(DaemonThreads.named("haproxy-supervisor"));
    try {
      threads.execute(() -> openWhenSynced(watches, caches));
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
        DaemonThreads.sleep(HaproxyPod.DRAIN_DELAY);
        supervisor.drain();
        CompletableFuture.delayedExecutor(
                drainTimeout.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
            .execute(supervisor::stop);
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

  private static void openWhenSynced(Watches watches, ProxyCaches caches) {
    try {
      watches.awaitSynced();
      caches.synced();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
