package dev.portico.kube.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import io.fabric8.kubernetes.client.http.WebSocket;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Puts the fabric8 client's requests through the {@link Retrier}, in place of its own retries. */
record RetryingHttpClient(ApiTransport transport, Retrier retrier) implements HttpClient {
  private static final Duration LEASE_TIMEOUT = Duration.ofSeconds(4);

  @Override
  @SuppressWarnings("unchecked") // T is byte[]
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(HttpRequest request, Class<T> type) {
    if (type != byte[].class) {
      throw new UnsupportedOperationException("Only whole bodies can be retried");
    }
    try {
      return CompletableFuture.completedFuture((HttpResponse<T>) (HttpResponse<?>) send(request));
    } catch (ApiException e) {
      return CompletableFuture.failedFuture(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public CompletableFuture<HttpResponse<AsyncBody>> consumeBytes(
      HttpRequest request, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
    throw new UnsupportedOperationException("Watch through Watches, which obeys the retry layer");
  }

  @Override
  public WebSocket.Builder newWebSocketBuilder() {
    throw new UnsupportedOperationException("Watch through Watches, which obeys the retry layer");
  }

  @Override
  public HttpRequest.Builder newHttpRequestBuilder() {
    return transport.http().newHttpRequestBuilder();
  }

  @Override
  public DerivedClientBuilder newBuilder() {
    return new Derived(transport.http().newBuilder(), this);
  }

  @Override
  public boolean isClosed() {
    return transport.http().isClosed();
  }

  @Override
  public void close() {
    transport.http().close();
  }

  private HttpResponse<byte[]> send(HttpRequest original) throws InterruptedException {
    ApiRequest what = ApiRequest.of(original.method(), original.uri());
    HttpRequest request =
        what.renewsLease()
            ? ((StandardHttpRequest) original)
                .newBuilder()
                .timeout(LEASE_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .build()
            : original;
    Retrier.Check check =
        what.verb().equals(ApiRequest.CREATE)
            ? failure -> requireAbsent(request, failure)
            : Retrier.Check.NONE;
    RequestResult<HttpResponse<byte[]>> attempt =
        retrier.execute(what, () -> transport.send(request), check);
    if (attempt instanceof RequestResult.Failed<HttpResponse<byte[]>> failed) {
      // The client gives these two codes a meaning of its own, such as a get that returns null.
      return failed
          .answer()
          .filter(response -> response.code() == 404 || response.code() == 409)
          .orElseThrow(() -> new ApiException(failed.failure()));
    }
    return ((RequestResult.Answered<HttpResponse<byte[]>>) attempt).answer();
  }

  /** A create is sent again only after a read has shown that it did not happen. */
  private void requireAbsent(HttpRequest create, ApiFailure unknown) throws InterruptedException {
    String name = nameIn(create).orElseThrow(() -> new ApiException(unknown));
    String collection = create.uri().toString().replaceFirst("\\?.*", "");
    HttpRequest read =
        newHttpRequestBuilder()
            .uri(collection + "/" + URLEncoder.encode(name, UTF_8))
            .timeout(ApiConnection.REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
            .build();
    if (send(read).isSuccessful()) {
      throw new ApiException(
          ApiFailure.of(
              FailureKind.ALREADY_EXISTS, name + " exists after a create whose answer was lost"));
    }
  }

  private Optional<String> nameIn(HttpRequest create) {
    try {
      JsonNode object = transport.json().readTree(requireNonNullElse(create.bodyString(), ""));
      return Optional.ofNullable(object.path("metadata").path("name").textValue());
    } catch (JsonProcessingException notJson) {
      return Optional.empty();
    }
  }

  private record Derived(DerivedClientBuilder builder, RetryingHttpClient parent)
      implements DerivedClientBuilder {
    @Override
    public HttpClient build() {
      return new RetryingHttpClient(
          new ApiTransport(builder.build(), parent.transport().json()), parent.retrier());
    }

    @Override
    public DerivedClientBuilder addOrReplaceInterceptor(String name, Interceptor interceptor) {
      return new Derived(builder.addOrReplaceInterceptor(name, interceptor), parent);
    }

    @Override
    public DerivedClientBuilder authenticatorNone() {
      return new Derived(builder.authenticatorNone(), parent);
    }

    @Override
    public DerivedClientBuilder tag(Object value) {
      return new Derived(builder.tag(value), parent);
    }
  }
}
