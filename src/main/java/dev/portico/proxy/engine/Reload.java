package dev.portico.proxy.engine;

import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.DesiredConfig;
import dev.portico.proxy.process.HaproxyWorker;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A process that is starting. It reads the files as they were at the beginning, so it must then be
 * given what has changed since.
 *
 * @param revision what is served once this process is
 * @param withLastSettings whether it stands in for one whose settings HAProxy has rejected
 */
record Reload(
    ReloadReason reason,
    ConfigFile config,
    AtomicLong revision,
    boolean withLastSettings,
    Future<HaproxyWorker> process,
    List<DesiredConfig.Steps> changesSince) {

  /** Waits for the process, and throws what kept it from starting. */
  HaproxyWorker awaitProcess() throws IOException {
    try {
      return process.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while HAProxy was starting");
    }
  }
}
