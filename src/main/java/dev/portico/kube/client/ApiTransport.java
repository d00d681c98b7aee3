package dev.portico.kube.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends a request once and classifies its failure. Closing the client acts as an interrupt. */
record ApiTransport(HttpClient http, ObjectMapper json) {

  /** Changes the configuration: it turns the client's own retries off, and normalises the key. */
  static ApiTransport of(Config config, ObjectMapper json) {
    config.setRequestRetryBackoffLimit(0);
    config.setUserAgent("portico");
    ClientKey.normalise(config);
    return new ApiTransport(
        ClusterSettings.of(config)
            .tlsServerName()
            .<HttpClient.Factory>map(TlsServerName::new)
            .orElseGet(HttpClientUtils::getHttpClientFactory)
            .newBuilder(config)
            .tag(config.getRequestConfig())
            .build(),
        json);
  }

  RequestResult<HttpResponse<byte[]>> send(HttpRequest request) throws InterruptedException {
    CompletableFuture<HttpResponse<byte[]>> pending =
        start(() -> http.sendAsync(request, byte[].class));
    try {
      // The client's own timeout ends with the headers, and a body can stall too.
      HttpResponse<byte[]> response =
          pending.get(2 * ApiConnection.REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      return response.isSuccessful()
          ? new RequestResult.Answered<>(response)
          : new RequestResult.Failed<>(
              classify(request, response, response.body()), Optional.of(response));
    } catch (ExecutionException | TimeoutException e) {
      requireOpen();
      return new RequestResult.Failed<>(FailureClassifier.exception(e), Optional.empty());
    } finally {
      pending.cancel(true);
    }
  }

  RequestResult<LineStream> open(HttpRequest request) throws InterruptedException {
    LineStream lines = new LineStream();
    CompletableFuture<HttpResponse<AsyncBody>> pending =
        start(() -> http.consumeBytes(request, (buffers, body) -> lines.receive(buffers)));
    try {
      HttpResponse<AsyncBody> response =
          pending.get(ApiConnection.REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      lines.start(response.body());
      if (response.isSuccessful()) {
        return new RequestResult.Answered<>(lines);
      }
      try (lines) {
        return new RequestResult.Failed<>(
            classify(request, response, lines.rest(ApiConnection.REQUEST_TIMEOUT)),
            Optional.empty());
      }
    } catch (ExecutionException | TimeoutException e) {
      requireOpen();
      return new RequestResult.Failed<>(FailureClassifier.exception(e), Optional.empty());
    } finally {
      pending.cancel(true);
    }
  }

  /** A closed client throws at once, and which exception depends on how far its close has got. */
  private <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> request)
      throws InterruptedException {
    try {
      return request.get();
    } catch (RuntimeException e) {
      requireOpen();
      throw e;
    }
  }

  private void requireOpen() throws InterruptedException {
    if (http.isClosed()) {
      throw new InterruptedException("The connection was closed on purpose");
    }
  }

  private ApiFailure classify(HttpRequest request, HttpResponse<?> response, byte[] body) {
    String verb = ApiRequest.of(request.method(), request.uri()).verb();
    return FailureClassifier.response(
        verb, response.code(), status(body), response.header("Retry-After"));
  }

  private @Nullable Status status(byte[] body) {
    try {
      JsonNode tree = json.readTree(body);
      return tree.path("kind").asText().equals("Status")
          ? json.treeToValue(tree, Status.class)
          : null;
    } catch (IOException plainText) {
      return null;
    }
  }
}
