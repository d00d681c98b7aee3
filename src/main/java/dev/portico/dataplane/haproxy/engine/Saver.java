package dev.portico.dataplane.haproxy.engine;

import dev.portico.dataplane.haproxy.plan.Snapshot;
import dev.portico.dataplane.haproxy.process.StateDirectory;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** Writes what was applied live to the state directory, on a thread of its own. */
final class Saver implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Saver.class);

  private final StateDirectory directory;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "haproxy-saver"));
  private CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
  private boolean changed;

  Saver(StateDirectory directory) {
    this.directory = directory;
  }

  void markChanged() {
    changed = true;
  }

  /** Starts a save if one is due and none is under way. */
  void saveSoon(Supplier<Snapshot> snapshots) {
    if (last.isDone() && (changed || !last.join())) {
      boolean lastSucceeded = last.join();
      Snapshot snapshot = snapshots.get();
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

  private boolean save(Snapshot snapshot, boolean lastSucceeded) {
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
