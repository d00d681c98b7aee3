package dev.portico.proxy.process;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;

/**
 * The process that serves, and its predecessors while they finish their requests. There is no
 * master process: starting each one directly shows at once whether it accepts its files.
 */
public final class HaproxyProcesses implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(HaproxyProcesses.class);

  private final HaproxyLauncher launcher;
  private final Path socketDirectory;

  private final List<HaproxyWorker> draining = new ArrayList<>();
  private volatile Optional<HaproxyWorker> current = Optional.empty();
  private int started;

  public HaproxyProcesses(HaproxyLauncher launcher, Path socketDirectory) {
    this.launcher = launcher;
    this.socketDirectory = socketDirectory;
  }

  /** Replaces the serving process without losing a connection, or fails and changes nothing. */
  public void start(Path files) throws IOException {
    Path socket = socketDirectory.resolve(++started + ".sock");
    HaproxyWorker worker =
        HaproxyWorker.start(launcher, files, socket, current.filter(HaproxyWorker::isAlive));
    replaceCurrent(Optional.of(worker));
  }

  /** Safe on any thread. */
  public boolean isRunning() {
    return current.filter(HaproxyWorker::isAlive).isPresent();
  }

  /** If the serving process has died, says how; once. */
  public Optional<String> takeExit() {
    Optional<String> exit =
        current.filter(worker -> !worker.isAlive()).map(HaproxyWorker::exitMessage);
    exit.ifPresent(unused -> replaceCurrent(Optional.empty()));
    return exit;
  }

  public RuntimeApi api() throws IOException {
    return current.orElseThrow(() -> new IOException("HAProxy is not running")).api();
  }

  /** Ends the predecessors that have nothing left to do. */
  public void reap() {
    List<HaproxyWorker> finished = draining.stream().filter(HaproxyWorker::isFinished).toList();
    finished.forEach(HaproxyWorker::kill);
    draining.removeAll(finished);
  }

  /** Stops accepting connections, and waits for open requests. */
  public void drain(Duration timeout) throws InterruptedException {
    try {
      if (isRunning()) {
        current.orElseThrow().stopSoftly();
      }
    } catch (IOException e) {
      LOG.warnf("Could not tell HAProxy to stop accepting connections: %s", e.getMessage());
    }
    replaceCurrent(Optional.empty());
    long deadline = System.nanoTime() + timeout.toNanos();
    for (reap(); !draining.isEmpty() && System.nanoTime() - deadline < 0; reap()) {
      Thread.sleep(100);
    }
  }

  @Override
  public void close() {
    replaceCurrent(Optional.empty());
    draining.forEach(HaproxyWorker::kill);
    draining.clear();
  }

  private void replaceCurrent(Optional<HaproxyWorker> successor) {
    current.ifPresent(HaproxyWorker::startDraining);
    current.ifPresent(draining::add);
    current = successor;
  }
}
