package dev.portico.proxy.engine;

import dev.portico.proxy.config.ConfigSnapshot;
import dev.portico.proxy.process.HaproxyProcesses;
import dev.portico.proxy.process.HaproxyWorker;
import dev.portico.proxy.process.StateDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/** Writes HAProxy's files and starts processes from them, in order, on a thread of its own. */
final class StateSaver implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(StateSaver.class);

  /** Each save writes everything, so a larger configuration is saved less often. */
  private static final Duration PAUSE_PER_ENTRY = Duration.ofNanos(300_000);

  private final StateDirectory directory;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "haproxy-saver"));
  private CompletableFuture<?> last = CompletableFuture.completedFuture(true);
  private volatile boolean failing;
  private boolean changed;
  private long nextSave = System.nanoTime();

  StateSaver(StateDirectory directory) {
    this.directory = directory;
  }

  void markChanged() {
    changed = true;
  }

  /** Starts a save if one is due and none is under way. */
  void saveSoon(Supplier<ConfigSnapshot> snapshots) {
    if (last.isDone() && (changed || failing) && System.nanoTime() - nextSave >= 0) {
      save(snapshots.get());
    }
  }

  void save(ConfigSnapshot snapshot) {
    changed = false;
    nextSave = System.nanoTime() + PAUSE_PER_ENTRY.toNanos() * snapshot.entryCount();
    last =
        CompletableFuture.runAsync(
            () -> {
              try {
                directory.save(snapshot, files -> {});
                failing = false;
              } catch (IOException e) {
                saveFailed(e);
              }
            },
            thread);
  }

  /** Once HAProxy has accepted them they are the last good files, if they have it listen. */
  CompletableFuture<HaproxyWorker> launch(ConfigSnapshot snapshot, HaproxyProcesses haproxy) {
    return CompletableFuture.supplyAsync(
        () -> {
          List<HaproxyWorker> started = new ArrayList<>();
          StateDirectory.Use start = files -> started.add(haproxy.launch(files));
          try {
            if (snapshot.config().listening()) {
              directory.save(snapshot, start);
            } else {
              directory.withTemporaryFiles(snapshot, start);
            }
          } catch (IOException e) {
            if (started.isEmpty()) {
              throw new UncheckedIOException(e);
            }
            saveFailed(e);
          }
          return started.get(0);
        },
        thread);
  }

  @Override
  public void close() {
    thread.shutdown();
    last.join();
  }

  private void saveFailed(IOException cause) {
    if (!failing) {
      LOG.errorf("Cannot save HAProxy's files, so a restart would serve older routes: %s", cause);
    }
    failing = true;
  }
}
