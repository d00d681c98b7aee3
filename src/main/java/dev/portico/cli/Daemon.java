package dev.portico.cli;

import io.quarkus.runtime.ShutdownEvent;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Default;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import org.jspecify.annotations.Nullable;

/**
 * The life of a long-running command. It answers /readyz. There is no liveness check: /healthz
 * answers as long as the process does, whatever the state of the API server.
 */
@Readiness
@Default
@Singleton
public final class Daemon implements HealthCheck {
  /** Runs until its thread is interrupted, and cleans up before it returns or throws. */
  interface Work {
    void run() throws Exception;
  }

  private final CompletableFuture<Integer> status = new CompletableFuture<>();
  private volatile BooleanSupplier ready = () -> false;
  private volatile @Nullable Thread worker;

  /** Runs the work on this thread. SIGTERM interrupts it, and the process ends once it returns. */
  int run(BooleanSupplier readiness, Work work) throws Exception {
    ready = readiness;
    worker = Thread.currentThread();
    try {
      work.run();
      status.complete(0);
    } catch (InterruptedException stopped) {
      status.complete(0);
    } finally {
      worker = null;
      status.complete(Main.COULD_NOT_RUN);
    }
    return 0;
  }

  @Override
  public HealthCheckResponse call() {
    return HealthCheckResponse.named("portico").status(ready.getAsBoolean()).build();
  }

  void stop(@Observes ShutdownEvent event) {
    Thread running = worker;
    if (running != null) {
      running.interrupt();
      // The JVM would exit with 143, which makes a pod that stopped cleanly look failed.
      Runtime.getRuntime().halt(status.join());
    }
  }
}
