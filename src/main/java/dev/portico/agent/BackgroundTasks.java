package dev.portico.agent;

import dev.portico.kube.client.DaemonThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jboss.logging.Logger;

/** Runs and retries tasks in the background. Only the first of consecutive failures is logged. */
final class BackgroundTasks implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(BackgroundTasks.class);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Something that may fail for a while. */
  interface Task {
    void run() throws IOException, InterruptedException;
  }

  private final ExecutorService threads =
      Executors.newCachedThreadPool(DaemonThreads.named("background"));

  /** Returns once the task has succeeded. In the log, the purpose follows the word "Cannot". */
  static void retryUntilDone(String purpose, Task task) throws InterruptedException {
    for (boolean first = true; !attempt(purpose, task, first); first = false) {
      DaemonThreads.sleep(RETRY);
    }
  }

  void once(String purpose, Task task) {
    background(() -> retryUntilDone(purpose, task));
  }

  void every(Duration period, String purpose, Task task) {
    background(
        () -> {
          boolean working = true;
          while (true) {
            DaemonThreads.sleep(period);
            working = attempt(purpose, task, working);
          }
        });
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private interface Loop {
    void run() throws InterruptedException;
  }

  private void background(Loop loop) {
    threads.execute(
        () -> {
          try {
            loop.run();
          } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
          }
        });
  }

  private static boolean attempt(String purpose, Task task, boolean logFailure)
      throws InterruptedException {
    try {
      task.run();
      return true;
    } catch (IOException | RuntimeException e) {
      if (logFailure) {
        String cause = e instanceof IOException ? e.getMessage() : e.toString();
        LOG.warnf("Cannot %s, and will keep trying: %s", purpose, cause);
      }
      return false;
    }
  }
}
