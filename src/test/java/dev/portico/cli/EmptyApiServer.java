package dev.portico.cli;

import dev.portico.kube.client.ApiConnection;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.test.Mock;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/**
 * The cluster of every {@code @QuarkusTest}: a loopback server that has no objects and accepts any
 * create. Its connection replaces the operator's, so no kubeconfig is read.
 */
@Singleton
final class EmptyApiServer {
  private final int port;

  EmptyApiServer(Vertx vertx) {
    port =
        vertx
            .createHttpServer()
            .requestHandler(EmptyApiServer::answer)
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort();
  }

  static ApiConnection connect(int port, MeterRegistry metrics) {
    Config config =
        new ConfigBuilder(Config.empty()).withMasterUrl("http://127.0.0.1:" + port).build();
    return new ApiConnection(config, "/api/v1/namespaces/probe", 200, metrics);
  }

  int port() {
    return port;
  }

  @Produces
  @Mock
  @Singleton
  ApiConnection connection(MeterRegistry metrics) {
    return connect(port, metrics);
  }

  private static void answer(HttpServerRequest request) {
    HttpServerResponse response = request.response().putHeader("Content-Type", "application/json");
    if (request.method().equals(HttpMethod.POST)) {
      request.body().onSuccess(body -> response.setStatusCode(201).end(body));
    } else if (request.params().contains("watch")) {
      response.setChunked(true).write("");
    } else if (request.params().contains("limit")) {
      response.end("{\"metadata\": {\"resourceVersion\": \"1\"}, \"items\": []}");
    } else {
      response.setStatusCode(404).end();
    }
  }
}
