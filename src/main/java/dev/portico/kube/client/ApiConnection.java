package dev.portico.kube.client;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.impl.KubernetesClientImpl;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPInputStream;

/**
 * A process's one way to the API server. Every call blocks through back-pressure and outages, and
 * throws only what {@link ApiFailure#behind} can read.
 */
public final class ApiConnection implements AutoCloseable {
  static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(15);

  private final ObjectMapper json =
      new ObjectMapper()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .registerModule(SharedText.module());
  private final String server;
  private final Transport transport;
  private final Retrier retrier;
  private final KubernetesClient client;

  /**
   * Sends nothing yet.
   *
   * @param probePath one object that this process may read, which need not exist; reading it shows
   *     whether the server's storage is up
   */
  public ApiConnection(
      Config config, String probePath, int requestsPerSecond, MeterRegistry metrics) {
    config.setRequestTimeout((int) REQUEST_TIMEOUT.toMillis());
    server = config.getMasterUrl().replaceFirst("/$", "");
    KubernetesSerialization serialization = new KubernetesSerialization(json, false);
    transport = Transport.of(config, json);
    HttpRequest probe = timed(probePath).build();
    retrier = new Retrier(requestsPerSecond, describe(probe), () -> transport.send(probe), metrics);
    client =
        new KubernetesClientImpl(
            new RetryingHttpClient(transport, retrier), config, () -> Runnable::run, serialization);
  }

  /** For reads and writes. It cannot watch. */
  public KubernetesClient client() {
    return client;
  }

  /** Configured as the client's. */
  public ObjectMapper json() {
    return json;
  }

  /** Undecoded, so that the caller can decode a list's items one by one. */
  public byte[] get(String pathAndQuery) throws InterruptedException {
    // Decrypting a large list takes longer than inflating it.
    HttpRequest request = timed(pathAndQuery).header("Accept-Encoding", "gzip").build();
    HttpResponse<byte[]> response =
        require(
            retrier.execute(describe(request), () -> transport.send(request), Retrier.Check.NONE));
    return "gzip".equals(response.header("Content-Encoding"))
        ? inflate(response.body())
        : response.body();
  }

  public LineStream stream(String pathAndQuery) throws InterruptedException {
    HttpRequest request =
        transport.http().newHttpRequestBuilder().uri(server + pathAndQuery).forStreaming().build();
    return require(
        retrier.execute(describe(request), () -> transport.open(request), Retrier.Check.NONE));
  }

  /** Takes a failure that arrived inside a stream, so that its hint holds like any other. */
  public void heed(String path, ApiFailure failure) {
    retrier.heed(describe(timed(path).build()).resource(), failure, 1);
  }

  @Override
  public void close() {
    retrier.close();
    client.close();
  }

  private HttpRequest.Builder timed(String pathAndQuery) {
    return transport
        .http()
        .newHttpRequestBuilder()
        .uri(server + pathAndQuery)
        .timeout(REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
  }

  private static byte[] inflate(byte[] body) {
    try (InputStream plain = new GZIPInputStream(new ByteArrayInputStream(body), 8192)) {
      return plain.readAllBytes();
    } catch (IOException e) {
      throw new ApiException(
          ApiFailure.of(Outcome.UNAVAILABLE, "the answer could not be inflated"));
    }
  }

  private static ApiRequest describe(HttpRequest request) {
    return ApiRequest.of(request.method(), request.uri());
  }

  private static <T> T require(Attempt<T> attempt) {
    if (attempt instanceof Attempt.Failed<T> failed) {
      throw new ApiException(failed.failure());
    }
    return ((Attempt.Answered<T>) attempt).answer();
  }
}
