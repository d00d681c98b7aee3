package dev.portico.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** The real programs that integration tests run. Their output is kept under target/. */
public final class Processes {
  public static final Path LOGS = Path.of("target", "test-logs");

  private static final AtomicInteger NEXT_PORT = new AtomicInteger(20_000);

  private Processes() {}

  /** Below the ephemeral range, in a network namespace that the tests have to themselves. */
  public static int freePort() {
    return NEXT_PORT.getAndIncrement();
  }

  /** Short enough a path for a Unix socket, and removed when the JVM ends. */
  public static Path scratchDirectory() {
    try {
      Path directory = Files.createTempDirectory("portico");
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> run("", List.of("rm", "-rf", directory.toString()))));
      return directory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Appends to the log. The process ends with the JVM at the latest. */
  public static Process start(Path log, Map<String, String> environment, List<String> command) {
    try {
      Files.createDirectories(log.getParent());
      ProcessBuilder builder =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
      builder.environment().putAll(environment);
      Process process = builder.start();
      Runtime.getRuntime().addShutdownHook(new Thread(() -> kill(process)));
      return process;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot start " + command.get(0) + "; run these tests with make", e);
    }
  }

  public static void kill(Process process) {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly().onExit().join();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  public record Result(int status, String output) {
    public String orThrow() {
      assertThat(status).as(output).isZero();
      return output;
    }
  }

  public static Result run(String input, List<String> command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      try (OutputStream stdin = process.getOutputStream()) {
        stdin.write(input.getBytes(UTF_8));
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new Result(process.onExit().join().exitValue(), output);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The memory that no other process shares. */
  public static long anonymousBytes(long pid) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
        .sum();
  }
}
