package dev.portico.proxy.credentials;

import static java.util.Objects.requireNonNull;

import dev.portico.api.NamespaceQueue;
import dev.portico.kube.client.DaemonThreads;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Runs costly checks, with tenants in turn and one at a time for each, so that one tenant's flood
 * of guesses delays no other's.
 */
final class FairChecks implements AutoCloseable {
  static final int MAX_WAITING = 64;

  private static final int THREADS = 3;

  private record Check(String tenant, String key, Supplier<String> work) {}

  private final NamespaceQueue<Check> waiting = new NamespaceQueue<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final Set<String> running = new HashSet<>();
  private final Map<String, CompletableFuture<String>> answers = new HashMap<>();
  private final ExecutorService threads =
      Executors.newCachedThreadPool(DaemonThreads.named("credential-checks"));

  /** Those with the same key share one run. Empty if the tenant has too many waiting. */
  synchronized Optional<CompletableFuture<String>> submit(
      String tenant, String key, Supplier<String> work) {
    if (!answers.containsKey(key) && counts.getOrDefault(tenant, 0) < MAX_WAITING) {
      answers.put(key, new CompletableFuture<>());
      counts.merge(tenant, 1, Integer::sum);
      waiting.add(tenant, new Check(tenant, key, work));
      startNext();
    }
    return Optional.ofNullable(answers.get(key));
  }

  @Override
  public synchronized void close() {
    threads.shutdownNow();
  }

  private void startNext() {
    if (running.size() < THREADS && !threads.isShutdown()) {
      waiting
          .poll(check -> !running.contains(check.tenant()))
          .ifPresent(
              check -> {
                running.add(check.tenant());
                threads.execute(() -> run(check));
              });
    }
  }

  private void run(Check check) {
    try {
      String answer = check.work().get();
      ended(check).complete(answer);
    } catch (RuntimeException e) {
      ended(check).completeExceptionally(e);
    }
  }

  private synchronized CompletableFuture<String> ended(Check check) {
    running.remove(check.tenant());
    counts.computeIfPresent(check.tenant(), (tenant, count) -> count == 1 ? null : count - 1);
    startNext();
    return requireNonNull(answers.remove(check.key()));
  }
}
