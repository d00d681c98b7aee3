package dev.portico.dataplane.node.agent;

import dev.portico.kube.client.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jboss.logging.Logger;

/** Work in the background. A failure is logged when it begins, and the work is tried again. */
final class Chores implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Chores.class);
  private static final Duration RETRY = Duration.ofSeconds(2);

  /** Something that may fail for a while. */
  interface Chore {
    void run() throws IOException, InterruptedException;
  }

  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("chore"));

  /** Returns once the chore has succeeded. The purpose completes "Cannot". */
  static void insist(String purpose, Chore chore) throws InterruptedException {
    for (boolean first = true; !attempt(purpose, chore, first); first = false) {
      Threads.sleep(RETRY);
    }
  }

  void once(String purpose, Chore chore) {
    background(() -> insist(purpose, chore));
  }

  void every(Duration period, String purpose, Chore chore) {
    background(
        () -> {
          boolean working = true;
          while (true) {
            Threads.sleep(period);
            working = attempt(purpose, chore, working);
          }
        });
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private interface Task {
    void run() throws InterruptedException;
  }

  private void background(Task task) {
    threads.execute(
        () -> {
          try {
            task.run();
          } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
          }
        });
  }

  private static boolean attempt(String purpose, Chore chore, boolean worthLogging)
      throws InterruptedException {
    try {
      chore.run();
      return true;
    } catch (IOException | RuntimeException e) {
      if (worthLogging) {
        String cause = e instanceof IOException ? e.getMessage() : e.toString();
        LOG.warnf("Cannot %s, and will keep trying: %s", purpose, cause);
      }
      return false;
    }
  }
}
