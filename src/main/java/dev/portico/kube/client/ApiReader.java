package dev.portico.kube.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Reads for a person who is waiting, and so gives up where {@link ApiConnection} would go on. */
public final class ApiReader implements AutoCloseable {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration MAX_PAUSE = Duration.ofSeconds(2);
  private static final int MAX_ATTEMPTS = 3;

  /** What came of a read. */
  public sealed interface Answer {
    record Found(JsonNode body) implements Answer {}

    record Missing() implements Answer {}

    /** The server knows who is asking, and does not allow this. */
    record Denied() implements Answer {}

    /** No other read is likely to fare better. */
    record Failed(ApiFailure failure) implements Answer {}
  }

  private final String server;
  private final ApiTransport transport;

  public ApiReader(Config config, ObjectMapper json) {
    config.setConnectionTimeout((int) CONNECT_TIMEOUT.toMillis());
    server = config.getMasterUrl().replaceFirst("/$", "");
    transport = ApiTransport.of(config, json);
  }

  public String server() {
    return server;
  }

  /** Tries again only if the server asks for a short pause. */
  public Answer get(String pathAndQuery) throws InterruptedException {
    HttpRequest request =
        transport
            .http()
            .newHttpRequestBuilder()
            .uri(server + pathAndQuery)
            .timeout(REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
            .build();
    for (int attempts = 1; ; attempts++) {
      RequestResult<HttpResponse<byte[]>> attempt = transport.send(request);
      if (!(attempt instanceof RequestResult.Failed<HttpResponse<byte[]>> failed)) {
        return parse(((RequestResult.Answered<HttpResponse<byte[]>>) attempt).answer().body());
      }
      int code = failed.answer().map(HttpResponse::code).orElse(0);
      if (code == 403 || code == 404) {
        return code == 403 ? new Answer.Denied() : new Answer.Missing();
      }
      Optional<Duration> pause =
          failed.failure().retryAfter().filter(hint -> hint.compareTo(MAX_PAUSE) <= 0);
      if (pause.isEmpty() || attempts == MAX_ATTEMPTS) {
        return new Answer.Failed(failed.failure());
      }
      Thread.sleep(pause.get().toMillis());
    }
  }

  @Override
  public void close() {
    transport.http().close();
  }

  private Answer parse(byte[] body) {
    try {
      return new Answer.Found(transport.json().readTree(body));
    } catch (IOException e) {
      return new Answer.Failed(ApiFailure.of(FailureKind.INVALID, "its answer is not JSON"));
    }
  }
}
