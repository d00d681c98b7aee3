package dev.portico.proxy.process;

import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.RuntimeCommand;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/** One HAProxy process that has accepted its configuration. */
final class HaproxyWorker {
  private static final Logger LOG = Logger.getLogger(HaproxyWorker.class);
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  /** How long idle connections may hold up a stopping process that has no request left. */
  private static final Duration LINGER = Duration.ofSeconds(3);

  private final Process process;
  private final Path socket;
  private final RuntimeApi api;
  private final HaproxyAlerts alerts;
  private long lastBusy;

  private HaproxyWorker(Process process, Path socket, RuntimeApi api, HaproxyAlerts alerts) {
    this.process = process;
    this.socket = socket;
    this.api = api;
    this.alerts = alerts;
  }

  /**
   * A predecessor hands over its listening sockets and is told to finish its requests, but only
   * once the new process has accepted the files; otherwise it notices nothing.
   */
  static HaproxyWorker start(
      HaproxyLauncher launcher, Path files, Path socket, Optional<HaproxyWorker> predecessor)
      throws IOException {
    List<String> command = new ArrayList<>(launcher.command());
    command.addAll(List.of("-db", "-f", ConfigFile.NAME));
    predecessor.ifPresent(
        old ->
            command.addAll(
                List.of("-x", old.socket.toString(), "-sf", Long.toString(old.process.pid()))));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(files.toFile()).redirectOutput(launcher.accessLog());
    builder.environment().put(ConfigFile.SOCKET_VARIABLE, socket.toString());
    Files.deleteIfExists(socket);
    Process process = builder.start();
    HaproxyAlerts alerts = new HaproxyAlerts(process);
    try {
      return new HaproxyWorker(process, socket, connect(process, socket, alerts), alerts);
    } catch (IOException e) {
      process.destroyForcibly();
      Files.deleteIfExists(socket);
      throw e;
    }
  }

  RuntimeApi api() {
    return api;
  }

  boolean isAlive() {
    return process.isAlive();
  }

  String exitMessage() {
    return alerts.atExit();
  }

  /** Java has no way to send this signal, and the image has no kill but the shell's. */
  void stopSoftly() throws IOException {
    new ProcessBuilder("sh", "-c", "kill -USR1 " + process.pid()).start().onExit().join();
  }

  /** Starts the clock for {@link #isFinished}. */
  void startDraining() {
    lastBusy = System.nanoTime();
  }

  /**
   * A stopping process closes a keep-alive connection only after its next response, since closing
   * an idle one races with the client. Those that stay silent would keep stale routes alive.
   */
  boolean isFinished() {
    try {
      String info = api.ask(RuntimeCommand.of("show info"));
      if (info.contains("\nStopping: 1\n") && info.contains("\nCurrConns: 0\n")) {
        return true;
      }
      if (api.ask(RuntimeCommand.of("show sess")).contains(" fe=main")) {
        lastBusy = System.nanoTime();
      }
      return System.nanoTime() - lastBusy > LINGER.toNanos();
    } catch (IOException e) {
      // Without us it still ends by itself, after its last connection or at hard-stop-after.
      return !process.isAlive();
    }
  }

  void kill() {
    process.destroyForcibly().onExit().join();
    try {
      api.close();
      Files.deleteIfExists(socket);
    } catch (IOException e) {
      LOG.debugf(e, "Could not clean up after HAProxy process %d", process.pid());
    }
  }

  private static RuntimeApi connect(Process process, Path socket, HaproxyAlerts alerts)
      throws IOException {
    long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
    while (true) {
      try {
        return RuntimeApi.connect(socket);
      } catch (IOException notYet) {
        if (exitsSoon(process)) {
          throw new IOException(alerts.atExit(), notYet);
        }
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("HAProxy did not start within " + START_TIMEOUT, notYet);
        }
      }
    }
  }

  private static boolean exitsSoon(Process process) throws InterruptedIOException {
    try {
      return process.waitFor(5, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while HAProxy was starting");
    }
  }
}
