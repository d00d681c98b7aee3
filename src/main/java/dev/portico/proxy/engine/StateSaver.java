package dev.portico.proxy.engine;

import dev.portico.proxy.config.ConfigSnapshot;
import dev.portico.proxy.process.StateDirectory;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** Writes what was applied live to the state directory, on a thread of its own. */
final class StateSaver implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(StateSaver.class);

  private final StateDirectory directory;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "haproxy-saver"));
  private CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
  private boolean changed;

  StateSaver(StateDirectory directory) {
    this.directory = directory;
  }

  void markChanged() {
    changed = true;
  }

  /** Starts a save if one is due and none is under way. */
  void saveSoon(Supplier<ConfigSnapshot> snapshots) {
    if (last.isDone() && (changed || !last.join())) {
      boolean lastSucceeded = last.join();
      ConfigSnapshot snapshot = snapshots.get();
      changed = false;
      last = CompletableFuture.supplyAsync(() -> save(snapshot, lastSucceeded), thread);
    }
  }

  /** Keeps an older snapshot from overwriting what the caller is about to save. */
  void awaitIdle() {
    last.join();
  }

  @Override
  public void close() {
    thread.shutdown();
    awaitIdle();
  }

  private boolean save(ConfigSnapshot snapshot, boolean lastSucceeded) {
    try {
      directory.save(snapshot, files -> {});
      return true;
    } catch (IOException e) {
      if (lastSucceeded) {
        LOG.errorf("Cannot save HAProxy's files, so a restart would serve older routes: %s", e);
      }
      return false;
    }
  }
}
