package dev.portico.dataplane.haproxy.process;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;

/**
 * The process that serves, and its predecessors while they finish their requests. There is no
 * master process: starting each one directly gives a verdict on its files at once, also in 2.6.
 */
public final class Haproxy implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Haproxy.class);

  private final Launcher launcher;
  private final Path socketDirectory;

  private final List<Worker> retired = new ArrayList<>();
  private volatile Optional<Worker> current = Optional.empty();
  private int started;

  public Haproxy(Launcher launcher, Path socketDirectory) {
    this.launcher = launcher;
    this.socketDirectory = socketDirectory;
  }

  /** Replaces the serving process without losing a connection, or fails and changes nothing. */
  public void start(Path files) throws IOException {
    Path socket = socketDirectory.resolve(++started + ".sock");
    Worker worker = Worker.start(launcher, files, socket, current.filter(Worker::isAlive));
    retireCurrent(Optional.of(worker));
  }

  /** Safe on any thread. */
  public boolean isRunning() {
    return current.filter(Worker::isAlive).isPresent();
  }

  /** If the serving process has died, says how; once. */
  public Optional<String> takeDeath() {
    Optional<String> lastWords = current.filter(worker -> !worker.isAlive()).map(Worker::lastWords);
    lastWords.ifPresent(unused -> retireCurrent(Optional.empty()));
    return lastWords;
  }

  public RuntimeApi api() throws IOException {
    return current.orElseThrow(() -> new IOException("HAProxy is not running")).api();
  }

  /** Ends the predecessors that have nothing left to do. */
  public void reap() {
    List<Worker> finished = retired.stream().filter(Worker::isFinished).toList();
    finished.forEach(Worker::kill);
    retired.removeAll(finished);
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
    retireCurrent(Optional.empty());
    long deadline = System.nanoTime() + timeout.toNanos();
    for (reap(); !retired.isEmpty() && System.nanoTime() - deadline < 0; reap()) {
      Thread.sleep(100);
    }
  }

  @Override
  public void close() {
    retireCurrent(Optional.empty());
    retired.forEach(Worker::kill);
    retired.clear();
  }

  private void retireCurrent(Optional<Worker> successor) {
    current.ifPresent(Worker::retire);
    current.ifPresent(retired::add);
    current = successor;
  }
}
