package dev.portico.dataplane.node.announce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.kube.client.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Runs ip and iptables. */
final class Programs {
  private static final long PATIENCE_SECONDS = 30;

  private Programs() {}

  /** Returns the output, or throws with what the program said. */
  static String run(String input, String... command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).start();
    CompletableFuture<Process> limit =
        process.onExit().orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS);
    FutureTask<byte[]> output = drain(process.getInputStream());
    FutureTask<byte[]> errors = drain(process.getErrorStream());
    try {
      try (OutputStream stdin = process.getOutputStream()) {
        stdin.write(input.getBytes(UTF_8));
      }
      if (limit.get().exitValue() != 0) {
        String said = new String(errors.get(), UTF_8).strip().lines().findFirst().orElse("");
        throw new IOException(command[0] + " failed: " + said);
      }
      return new String(output.get(), UTF_8);
    } catch (ExecutionException e) {
      throw new IOException(command[0] + " did not finish", e);
    } finally {
      process.destroyForcibly();
    }
  }

  private static FutureTask<byte[]> drain(InputStream stream) {
    FutureTask<byte[]> all = new FutureTask<>(stream::readAllBytes);
    Threads.named("announce-output").newThread(all).start();
    return all;
  }
}
