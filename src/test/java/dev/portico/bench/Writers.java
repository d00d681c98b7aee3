package dev.portico.bench;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Sends a benchmark's many API writes, a few at a time. */
final class Writers {
  private static final int THREADS = 16;

  private Writers() {}

  static void forEach(int from, int to, IntConsumer write) {
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      IntStream.range(from, to)
          .mapToObj(number -> CompletableFuture.runAsync(() -> write.accept(number), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }
  }
}
