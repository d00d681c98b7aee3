package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The built executable, running as a daemon. */
public final class PorticoProcess implements AutoCloseable {
  private final int statusPort = Processes.freePort();
  private final Path log;
  private final Process process;

  public PorticoProcess(
      Path logs, Path kubeconfig, Map<String, String> environment, String... arguments) {
    this(PorticoBuild.WORKING_TREE, logs, kubeconfig, environment, arguments);
  }

  PorticoProcess(
      PorticoBuild build,
      Path logs,
      Path kubeconfig,
      Map<String, String> environment,
      String... arguments) {
    log = logs.resolve(arguments[0] + "-" + statusPort + ".log");
    Map<String, String> all = new HashMap<>(environment);
    all.put("KUBECONFIG", kubeconfig.toString());
    all.put("PORTICO_STATUS_PORT", Integer.toString(statusPort));
    process =
        Processes.start(
            log,
            all,
            build.equals(PorticoBuild.WORKING_TREE)
                ? daemonCommand(arguments)
                : build.jarCommand(arguments));
  }

  /** A native daemon gets the flags that it has in a pod. */
  private static List<String> daemonCommand(String... arguments) {
    return TestLauncher.executable().isPresent()
        ? TestLauncher.command(arguments)
        : command(arguments);
  }

  /** The native executable that PORTICO_EXECUTABLE names, or else the jar. */
  public static List<String> command(String... arguments) {
    Optional<String> executable = TestLauncher.executable();
    if (executable.isPresent()) {
      return Stream.concat(executable.stream(), Arrays.stream(arguments)).toList();
    }
    return PorticoBuild.WORKING_TREE.jarCommand(arguments);
  }

  public long pid() {
    return process.pid();
  }

  public boolean isRunning() {
    return process.isAlive();
  }

  public int probe(String path) {
    return HttpCall.to("127.0.0.1", statusPort).path(path).send().status();
  }

  public PorticoProcess awaitReady() {
    Cluster.eventually(() -> assertThat(probe("/readyz")).as("%s", log()).isEqualTo(200));
    return this;
  }

  public double metric(String name, String... labels) {
    return metric(statusPort, name, labels);
  }

  /** The sum of the samples that have this name and all of these label texts; there must be one. */
  public static double metric(int statusPort, String name, String... labels) {
    List<String> samples =
        HttpCall.to("127.0.0.1", statusPort)
            .path("/metrics")
            .send()
            .body()
            .lines()
            .filter(
                line ->
                    line.matches(name + "[{ ].*") && Arrays.stream(labels).allMatch(line::contains))
            .toList();
    assertThat(samples).as("samples of %s", name).isNotEmpty();
    return samples.stream()
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  public List<String> log() {
    try {
      return Files.readAllLines(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public List<String> log(String containing) {
    return log().stream().filter(line -> line.contains(containing)).toList();
  }

  /** Sends SIGTERM, and expects a clean exit. */
  public void stop() {
    process.destroy();
    Cluster.eventually(() -> assertThat(process.isAlive()).isFalse());
    assertThat(process.exitValue()).isZero();
  }

  @Override
  public void close() {
    Processes.kill(process);
  }
}
