package dev.portico.cli.cleanup;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.client.FailureKind;
import dev.portico.problem.ObjectKey;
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

/** Sends API requests with a timeout. The operator's client would retry for ever. */
final class CleanupClient implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final int MAX_CONFLICTS = 5;

  private final KubernetesClient client;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(DaemonThreads.named("cleanup"));

  CleanupClient(KubernetesClient client) {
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

  <T extends HasMetadata> Optional<T> get(Class<T> type, ObjectKey key) {
    return Optional.ofNullable(
        withTimeout(
            () -> client.resources(type).inNamespace(key.namespace()).withName(key.name()).get()));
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
      withTimeout(Executors.callable(request));
      return true;
    } catch (CleanupFailure e) {
      if (ApiFailure.is(FailureKind.CONFLICT, e) || ApiFailure.is(FailureKind.NOT_FOUND, e)) {
        return false;
      }
      throw e;
    }
  }

  /** Runs the request on another thread, since the client waits out any outage. */
  private <T> T withTimeout(Callable<T> request) {
    Future<T> answer = thread.submit(request);
    try {
      return answer.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      answer.cancel(true);
      throw new CleanupFailure(
          "The cluster at " + client.getMasterUrl() + " does not answer. Check KUBECONFIG.");
    } catch (ExecutionException e) {
      throw new CleanupFailure(
          "A request to the cluster at "
              + client.getMasterUrl()
              + " failed: "
              + ApiFailure.causeOf(e).map(ApiFailure::message).orElse(String.valueOf(e.getCause())),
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
