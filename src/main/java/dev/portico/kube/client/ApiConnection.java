package dev.portico.kube.client;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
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
 * throws only what {@link ApiFailure#causeOf} can read.
 */
public final class ApiConnection implements AutoCloseable {
  /** Leaves it to the API server to say when it has too much. */
  public static final int NO_RATE_LIMIT = Integer.MAX_VALUE;

  static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(15);

  private final ObjectMapper json =
      new ObjectMapper()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .registerModule(InterningStringDeserializer.module());
  private final String server;
  private final String encoding;
  private final ApiTransport transport;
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
    encoding = ClusterSettings.of(config).disableCompression() ? "identity" : "gzip";
    KubernetesSerialization serialization = new KubernetesSerialization(json, false);
    transport = ApiTransport.of(config, json);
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

  /** Server-side apply that takes the object's fields from any other manager. */
  public <T extends HasMetadata> T apply(T object, String fieldManager) {
    return client
        .resource(object)
        .patch(PatchOptions.forcedApply(fieldManager), json.valueToTree(object).toString());
  }

  /** As {@link #apply}, to the status subresource. */
  public <T extends HasMetadata> T applyStatus(T object, String fieldManager) {
    return client
        .resource(object)
        .subresource("status")
        .patch(PatchOptions.forcedApply(fieldManager), json.valueToTree(object).toString());
  }

  public byte[] get(String pathAndQuery) throws InterruptedException {
    try (InputStream body = read(pathAndQuery)) {
      return body.readAllBytes();
    } catch (IOException e) {
      throw new ApiException(
          ApiFailure.of(FailureKind.UNAVAILABLE, "the answer could not be inflated"));
    }
  }

  /** Inflated as it is read, so that the caller can decode a long list's items one by one. */
  public InputStream read(String pathAndQuery) throws InterruptedException, IOException {
    // Decrypting a large list takes longer than inflating it.
    HttpRequest request = timed(pathAndQuery).header("Accept-Encoding", encoding).build();
    HttpResponse<byte[]> response =
        require(
            retrier.execute(describe(request), () -> transport.send(request), Retrier.Check.NONE));
    InputStream body = new ByteArrayInputStream(response.body());
    return "gzip".equals(response.header("Content-Encoding"))
        ? new GZIPInputStream(body, 8192)
        : body;
  }

  public LineStream stream(String pathAndQuery) throws InterruptedException {
    HttpRequest request =
        transport.http().newHttpRequestBuilder().uri(server + pathAndQuery).forStreaming().build();
    return require(
        retrier.execute(describe(request), () -> transport.open(request), Retrier.Check.NONE));
  }

  /** Changes whenever an outage starts or ends. */
  public int outageEpoch() {
    return retrier.outageEpoch();
  }

  /** Takes a failure that arrived inside a stream, so that its Retry-After is obeyed too. */
  public void backOff(String path, ApiFailure failure) {
    retrier.backOff(describe(timed(path).build()).resource(), failure, 1);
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

  private static ApiRequest describe(HttpRequest request) {
    return ApiRequest.of(request.method(), request.uri());
  }

  private static <T> T require(RequestResult<T> attempt) {
    if (attempt instanceof RequestResult.Failed<T> failed) {
      throw new ApiException(failed.failure());
    }
    return ((RequestResult.Answered<T>) attempt).answer();
  }
}
