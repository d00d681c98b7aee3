package dev.portico.proxy.process;

import dev.portico.proxy.config.ConfigFile;
import dev.portico.proxy.config.SuccessorRelay;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/** One HAProxy process that has accepted its configuration. */
public final class HaproxyWorker {
  private static final Logger LOG = Logger.getLogger(HaproxyWorker.class);
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  private final Process process;
  private final Path socket;
  private volatile RuntimeApi api;
  private final HaproxyAlerts alerts;

  private HaproxyWorker(Process process, Path socket, RuntimeApi api, HaproxyAlerts alerts) {
    this.process = process;
    this.socket = socket;
    this.api = api;
    this.alerts = alerts;
  }

  /**
   * It shares the predecessor's listening sockets, and holds what it accepts until it is told to
   * serve. The predecessor notices nothing.
   */
  static HaproxyWorker start(
      HaproxyLauncher launcher, Path files, Path socket, Optional<HaproxyWorker> predecessor)
      throws IOException {
    List<String> command = new ArrayList<>(launcher.command());
    command.addAll(List.of("-db", "-f", ConfigFile.NAME));
    predecessor.ifPresent(old -> command.addAll(List.of("-x", old.socket.toString())));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(files.toFile()).redirectOutput(launcher.accessLog());
    builder.environment().put(ConfigFile.SOCKET_VARIABLE, socket.toString());
    builder
        .environment()
        .put(SuccessorRelay.DIRECTORY_VARIABLE, String.valueOf(socket.getParent()));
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

  public RuntimeApi api() {
    return api;
  }

  /** In case a failed exchange has closed the connection. Only before the process is stopped. */
  void reconnect() throws IOException {
    if (!api.isOpen()) {
      api = RuntimeApi.connect(socket);
    }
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

  /** Its anonymous memory, which no other process shares. */
  long memoryBytes() {
    try (Stream<String> status = Files.lines(Path.of("/proc/" + process.pid() + "/status"))) {
      return status
          .filter(line -> line.startsWith("RssAnon:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
          .sum();
    } catch (IOException | UncheckedIOException ended) {
      return 0;
    }
  }

  public void kill() {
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
