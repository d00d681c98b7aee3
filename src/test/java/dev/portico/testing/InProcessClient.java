package dev.portico.testing;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.Config;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;

/** Portico's API client in the test's own JVM, behind a proxy of its own, with what it logs. */
public final class InProcessClient implements AutoCloseable {
  private static final Logger PORTICO = Logger.getLogger("dev.portico");

  public final SimpleMeterRegistry metrics = new SimpleMeterRegistry();
  public final FaultProxy proxy;
  public final ApiConnection api;
  public final Watches watches;

  /** From INFO up. */
  public final List<String> log = new CopyOnWriteArrayList<>();

  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord entry) {
          if (entry.getLevel().intValue() >= Level.INFO.intValue()) {
            log.add(new SimpleFormatter().formatMessage(entry));
          }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  public InProcessClient(ControlPlane controlPlane, int requestsPerSecond) {
    proxy = new FaultProxy(controlPlane.port());
    api =
        new ApiConnection(
            Config.fromKubeconfig(controlPlane.adminKubeconfig(proxy.url()).toFile()),
            "/api/v1/namespaces/probe",
            requestsPerSecond,
            metrics);
    watches = new Watches(api, metrics);
    PORTICO.addHandler(handler);
  }

  public <T extends HasMetadata> WatchCache<T> watch(WatchSpec<T> spec)
      throws InterruptedException {
    WatchCache<T> cache = watches.add(spec);
    watches.start();
    watches.awaitSynced();
    return cache;
  }

  @Override
  public void close() {
    PORTICO.removeHandler(handler);
    watches.close();
    api.close();
    proxy.close();
  }
}
