package dev.portico.testing.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.Processes;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A long-lived process of root's. It ends with hack/isolated at the latest. */
public final class NamespacedProcess implements AutoCloseable {
  private final Path log;
  private final Process process;
  private final BufferedReader output;
  private final long pid;

  /** Where standard output goes. Standard error always goes to the log. */
  enum Output {
    LOG,
    PIPE
  }

  /** The launcher is the words that lead to root, and into a namespace. */
  NamespacedProcess(Path log, List<String> launcher, Output destination, List<String> command) {
    this.log = log;
    // Behind sudo, the process that Java sees is not the command.
    String script = "echo $$; exec \"$@\"" + (destination == Output.LOG ? " >&2" : "");
    List<String> all = new ArrayList<>(launcher);
    all.addAll(List.of("sh", "-c", script, "sh"));
    all.addAll(command);
    try {
      Files.createDirectories(log.getParent());
      process =
          new ProcessBuilder(all)
              .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    output = process.inputReader(UTF_8);
    pid = Long.parseLong(readLine());
  }

  public long pid() {
    return pid;
  }

  public boolean isRunning() {
    return process.isAlive();
  }

  /** For a process from {@link NetworkHost#converse}. */
  public String readLine() {
    try {
      String line = output.readLine();
      if (line == null) {
        throw new IllegalStateException("The process ended: " + log());
      }
      return line;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public synchronized void writeLine(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException("The process ended: " + log(), e);
    }
  }

  public List<String> log() {
    try {
      return new String(Files.readAllBytes(log), UTF_8).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public List<String> log(String containing) {
    return log().stream().filter(line -> line.contains(containing)).toList();
  }

  /** By name, such as STOP. */
  public void signal(String signal) {
    send(signal, Stream.of(pid)).orThrow();
  }

  /** Returns the exit status. */
  public int awaitExit() {
    Cluster.eventually(() -> assertThat(isRunning()).as("running: %s", log).isFalse());
    return process.exitValue();
  }

  /** Sends SIGTERM, and returns the exit status. */
  public int stop() {
    signal("TERM");
    return awaitExit();
  }

  /** Kills the process and its children. */
  @Override
  public void close() {
    if (isRunning()) {
      // A child may have ended by now, so the status says nothing.
      send("KILL", Stream.concat(Stream.of(pid), process.descendants().map(ProcessHandle::pid)));
      process.onExit().join();
    }
  }

  private static Processes.Result send(String signal, Stream<Long> pids) {
    List<String> command = new ArrayList<>(List.of("kill", "-s", signal));
    pids.distinct().forEach(each -> command.add(each.toString()));
    return Processes.run("", Root.command(command));
  }
}
