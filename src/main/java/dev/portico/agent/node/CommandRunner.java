package dev.portico.agent.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.kube.client.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Runs the node's tools. */
public final class CommandRunner {
  /** Generous, since the first load of a very large cluster takes a while on a busy node. */
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  private static final int MAX_ERROR_LENGTH = 400;
  private static final ExecutorService PIPES =
      Executors.newCachedThreadPool(DaemonThreads.named("pipe"));

  /** How a program ended. */
  public record Result(String program, int status, String output, String errors) {
    /** The output, if it succeeded. */
    public String orThrow() throws IOException {
      if (status != 0) {
        throw new IOException(errorMessage());
      }
      return output;
    }

    /** The exit status and the start of stderr, on one line. */
    public String errorMessage() {
      String start = errors.substring(0, Math.min(errors.length(), MAX_ERROR_LENGTH));
      return program
          + " ended with status "
          + status
          + ": "
          + start.strip().replaceAll("\\s+", " ");
    }
  }

  private CommandRunner() {}

  public static Result run(List<String> command, String input)
      throws IOException, InterruptedException {
    return run(command, input.getBytes(UTF_8), CommandRunner::read);
  }

  /** For a program that does not speak text. Returns its output, if it succeeded. */
  public static byte[] exchange(List<String> command, byte[] input)
      throws IOException, InterruptedException {
    return run(command, input, stream -> new String(stream.readAllBytes(), ISO_8859_1))
        .orThrow()
        .getBytes(ISO_8859_1);
  }

  /** Passes each line to the consumer on another thread. For output too large to keep in memory. */
  public static Result scan(List<String> command, Consumer<String> onLine)
      throws IOException, InterruptedException {
    return run(
        command,
        new byte[0],
        stream -> {
          new BufferedReader(new InputStreamReader(stream, UTF_8)).lines().forEach(onLine);
          return "";
        });
  }

  private interface OutputReader {
    String read(InputStream stream) throws IOException;
  }

  private static Result run(List<String> command, byte[] input, OutputReader reader)
      throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).start();
    try {
      Future<String> output =
          PIPES.submit(
              () -> {
                // Closed even if the reader fails, or the program would wait for it.
                try (InputStream stream = process.getInputStream()) {
                  return reader.read(stream);
                }
              });
      Future<String> errors = PIPES.submit(() -> read(process.getErrorStream()));
      Future<Boolean> fed = PIPES.submit(() -> feed(process, input));
      if (!process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
        throw new IOException(command.get(0) + " did not end within " + TIMEOUT.toSeconds() + " s");
      }
      if (!fed.get() && process.exitValue() == 0) {
        throw new IOException(command.get(0) + " did not read all of its input");
      }
      return new Result(command.get(0), process.exitValue(), output.get(), errors.get());
    } catch (ExecutionException e) {
      throw new IOException("Cannot read the output of " + command.get(0), e);
    } finally {
      process.destroyForcibly();
    }
  }

  private static String read(InputStream stream) throws IOException {
    return new String(stream.readAllBytes(), UTF_8);
  }

  private static boolean feed(Process process, byte[] input) {
    try (OutputStream stream = process.getOutputStream()) {
      stream.write(input);
      return true;
    } catch (IOException endedEarly) {
      return false;
    }
  }
}
