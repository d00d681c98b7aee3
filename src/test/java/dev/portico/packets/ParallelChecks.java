package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Runs assertions side by side, so that all waits for silence pass together. */
final class ParallelChecks {
  private static final Executor THREADS =
      Executors.newFixedThreadPool(
          48,
          task -> {
            Thread thread = new Thread(task, "packets");
            thread.setDaemon(true);
            return thread;
          });

  private ParallelChecks() {}

  /** Starts them now. Running the result waits for them, and reports every failure. */
  static Runnable start(List<Runnable> assertions) {
    assertThat(assertions).isNotEmpty();
    List<CompletableFuture<Optional<String>>> failures =
        assertions.stream()
            .map(
                assertion ->
                    CompletableFuture.runAsync(assertion, THREADS)
                        .handle(
                            (done, failure) ->
                                Optional.ofNullable(failure).map(Throwable::getMessage)))
            .toList();
    return () -> {
      List<String> messages =
          failures.stream().flatMap(failure -> failure.join().stream()).toList();
      if (!messages.isEmpty()) {
        throw new AssertionError(
            String.join("\n", messages).replace("java.lang.AssertionError: ", ""));
      }
    };
  }

  static void run(List<Runnable> assertions) {
    start(assertions).run();
  }
}
