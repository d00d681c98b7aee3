package dev.portico.proxy.engine;

import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.config.UpdateFilter;
import dev.portico.proxy.process.HaproxyWorker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jboss.logging.Logger;

/**
 * A process that is starting. It reads the files as they were at the beginning, so it must then be
 * given what has changed since.
 */
final class Reload {
  private static final Logger LOG = Logger.getLogger(Reload.class);

  /** Other changes wait for this long. It grows with each call, so that catching up always ends. */
  private static final Duration BUDGET = Duration.ofMillis(25);

  final ReloadReason reason;
  final ConfigFile config;
  final UpdateFilter filter;

  /** Whether it stands in for one whose settings HAProxy has rejected. */
  final boolean withLastSettings;

  private final CompletableFuture<HaproxyWorker> process;
  private final Deque<DesiredConfig.Steps> changesSince = new ArrayDeque<>();
  private long revision;
  private int calls;

  Reload(
      ReloadReason reason,
      ConfigFile config,
      long revision,
      boolean withLastSettings,
      CompletableFuture<HaproxyWorker> process) {
    this.reason = reason;
    this.config = config;
    this.revision = revision;
    this.withLastSettings = withLastSettings;
    this.process = process;
    filter = new UpdateFilter(config.layout());
  }

  /** What is served once this process is. */
  long revision() {
    return revision;
  }

  void forgetRevision() {
    revision = 0;
  }

  void add(DesiredConfig.Steps steps) {
    changesSince.add(steps);
  }

  /**
   * Returns the process once it has every change.
   *
   * @throws IOException if it did not start, or refuses a change
   */
  Optional<HaproxyWorker> catchUp(Map<String, String> authorities) throws IOException {
    if (!process.isDone()) {
      return Optional.empty();
    }
    HaproxyWorker worker = worker();
    LiveUpdates live = new LiveUpdates(worker.api());
    live.loadTlsFiles(authorities);
    long deadline = System.nanoTime() + BUDGET.toNanos() * ++calls;
    while (!changesSince.isEmpty() && System.nanoTime() - deadline < 0) {
      live.apply(filter.filter(changesSince.removeFirst()));
    }
    return Optional.of(worker).filter(unused -> changesSince.isEmpty());
  }

  /** Waits for the process, and kills it. */
  void abandon() {
    try {
      worker().kill();
    } catch (IOException e) {
      LOG.debug("The abandoned process had not started", e);
    }
  }

  private HaproxyWorker worker() throws IOException {
    try {
      return process.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof UncheckedIOException failed
          ? failed.getCause()
          : new IOException(e.getCause());
    }
  }
}
