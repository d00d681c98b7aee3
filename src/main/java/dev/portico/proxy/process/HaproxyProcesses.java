package dev.portico.proxy.process;

import dev.portico.proxy.config.RuntimeCommand;
import dev.portico.proxy.config.SuccessorRelay;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.logging.Logger;

/**
 * The process that serves, and its predecessors while they finish their requests. There is no
 * master process: starting each one directly shows at once whether it accepts its files.
 */
public final class HaproxyProcesses implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(HaproxyProcesses.class);

  private final HaproxyLauncher launcher;
  private final Path socketDirectory;
  private final OldWorkers old;
  private final AtomicInteger started = new AtomicInteger();
  private volatile Optional<HaproxyWorker> current = Optional.empty();

  public HaproxyProcesses(HaproxyLauncher launcher, Path socketDirectory, OldWorkers old) {
    this.launcher = launcher;
    this.socketDirectory = socketDirectory;
    this.old = old;
  }

  /** Starts a process that does not serve yet, or fails and changes nothing. Safe on any thread. */
  public HaproxyWorker launch(Path files) throws IOException {
    Path socket = socketDirectory.resolve(started.incrementAndGet() + ".sock");
    return HaproxyWorker.start(launcher, files, socket, current.filter(HaproxyWorker::isAlive));
  }

  /** Lets it serve in place of the present one, without losing a connection. */
  public void promote(HaproxyWorker successor) throws IOException {
    try {
      successor.api().run(SuccessorRelay.SERVE);
    } catch (IOException e) {
      successor.kill();
      throw e;
    }
    retireCurrent(SuccessorRelay.HAND_ON);
    current = Optional.of(successor);
  }

  /** Stops accepting connections though there is no successor, so the last routes stay in force. */
  public void stopAccepting() {
    retireCurrent(List.of());
    current = Optional.empty();
  }

  /** Safe on any thread. */
  public boolean isRunning() {
    return current.filter(HaproxyWorker::isAlive).isPresent();
  }

  public boolean hasOldProcesses() {
    return !old.isEmpty();
  }

  /** If the serving process has died, says how; once. */
  public Optional<String> takeExit() {
    Optional<HaproxyWorker> dead = current.filter(worker -> !worker.isAlive());
    Optional<String> exit = dead.map(HaproxyWorker::exitMessage);
    if (dead.isPresent()) {
      dead.get().kill();
      current = Optional.empty();
    }
    return exit;
  }

  public RuntimeApi api() throws IOException {
    return current.orElseThrow(() -> new IOException("HAProxy is not running")).api();
  }

  /** See {@link OldWorkers#makeRoom}. A dead process's successor takes only its place. */
  public boolean makeRoom(Duration grace) {
    return !isRunning() || old.makeRoom(servingBytes(), grace);
  }

  /** For the last process of a stopping pod, which only a lack of memory keeps waiting. */
  public boolean makeRoomForLast() {
    return old.keepWithinMemory(2 * servingBytes());
  }

  public void reap() {
    if (!old.isEmpty()) {
      old.reap(servingBytes());
    }
  }

  @Override
  public void close() {
    current.ifPresent(HaproxyWorker::kill);
    current = Optional.empty();
    old.killAll();
  }

  private long servingBytes() {
    return current.map(HaproxyWorker::memoryBytes).orElse(0L);
  }

  private void retireCurrent(List<RuntimeCommand> lastCommands) {
    HaproxyWorker worker = current.orElse(null);
    if (worker != null) {
      try {
        worker.reconnect();
        worker.api().run(lastCommands);
        worker.stopSoftly();
        old.add(worker);
      } catch (IOException e) {
        // It would go on serving routes that are out of date.
        LOG.warnf("Killing an HAProxy process that cannot be told to stop: %s", e.getMessage());
        worker.kill();
      }
    }
  }
}
