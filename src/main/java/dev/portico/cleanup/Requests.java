package dev.portico.cleanup;

import dev.portico.api.ObjectKey;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Outcome;
import dev.portico.kube.client.Threads;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Requests that give up, where the operator's would wait. */
final class Requests implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final int MAX_CONFLICTS = 5;

  private final KubernetesClient client;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Threads.named("cleanup"));

  Requests(KubernetesClient client) {
    this.client = client;
  }

  <T extends HasMetadata> void change(T object, Consumer<T> edit) {
    for (int i = 0; i < MAX_CONFLICTS; i++) {
      if (succeeds(() -> Optional.ofNullable(client.resource(object).get()).ifPresent(edit))) {
        return;
      }
    }
    throw new CleanupFailure(
        object.getKind() + " " + ObjectKey.of(object) + " keeps changing. Run this again.");
  }

  <T extends HasMetadata> List<T> all(Class<T> type) {
    return list(type, "", "");
  }

  /** A kind whose CRD is absent has no objects. */
  <T extends HasMetadata> List<T> list(Class<T> type, String namespace, String labels) {
    List<T> objects = new ArrayList<>();
    ListOptions options =
        new ListOptionsBuilder().withLabelSelector(labels.isEmpty() ? null : labels).build();
    succeeds(
        () ->
            objects.addAll(
                (namespace.isEmpty()
                        ? client.resources(type).inAnyNamespace()
                        : client.resources(type).inNamespace(namespace))
                    .list(options)
                    .getItems()));
    return objects;
  }

  /** False if the object has changed or is not there. */
  boolean succeeds(Runnable request) {
    try {
      ask(Executors.callable(request));
      return true;
    } catch (CleanupFailure e) {
      if (ApiFailure.is(Outcome.CONFLICT, e) || ApiFailure.is(Outcome.NOT_FOUND, e)) {
        return false;
      }
      throw e;
    }
  }

  /** The client would wait through an outage for ever. */
  <T> T ask(Callable<T> request) {
    Future<T> answer = thread.submit(request);
    try {
      return answer.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      answer.cancel(true);
      throw new CleanupFailure(
          "The cluster at " + client.getMasterUrl() + " does not answer. Check KUBECONFIG.");
    } catch (ExecutionException e) {
      throw new CleanupFailure(
          "A request to the cluster at "
              + client.getMasterUrl()
              + " failed: "
              + ApiFailure.behind(e).map(ApiFailure::message).orElse(String.valueOf(e.getCause())),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CleanupFailure("Interrupted.");
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
