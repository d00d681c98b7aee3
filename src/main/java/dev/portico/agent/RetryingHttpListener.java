package dev.portico.agent;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** An HTTP server that retries until its port is free. kube-proxy holds it during a migration. */
final class RetryingHttpListener implements AutoCloseable {
  static final String EVERY_ADDRESS = "0.0.0.0";

  private static final Logger LOG = Logger.getLogger(RetryingHttpListener.class);
  private static final Duration RETRY = Duration.ofSeconds(1);

  private final Vertx vertx;
  private final String address;
  private final int port;
  private final Handler<HttpServerRequest> handler;
  private final Consumer<String> onFailure;
  private @Nullable HttpServer server;
  private boolean closed;
  private int failures;

  /** Starts listening in the background. The consumer is told the cause of each lasting failure. */
  RetryingHttpListener(
      Vertx vertx,
      String address,
      int port,
      Handler<HttpServerRequest> handler,
      Consumer<String> onFailure) {
    this.vertx = vertx;
    this.address = address;
    this.port = port;
    this.handler = handler;
    this.onFailure = onFailure;
    bind();
  }

  static void answer(HttpServerRequest request, boolean healthy, ObjectNode body) {
    request
        .response()
        .setStatusCode(healthy ? 200 : 503)
        .putHeader("Content-Type", "application/json")
        .putHeader("X-Content-Type-Options", "nosniff")
        .end(body.toString());
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (server != null) {
      server.close();
    }
  }

  private synchronized void bind() {
    if (!closed) {
      vertx
          .createHttpServer(new HttpServerOptions().setIdleTimeout(120))
          .requestHandler(handler)
          .listen(port, address)
          .onComplete(this::bound, this::failed);
    }
  }

  private synchronized void bound(HttpServer listening) {
    server = listening;
    if (closed) {
      listening.close();
    } else if (failures > 1) {
      LOG.infof("Listening on port %d now.", port);
    }
  }

  private synchronized void failed(Throwable cause) {
    // The first time, it may be a listener of Portico's own that is still closing.
    if (++failures > 1 && !closed) {
      if (failures == 2) {
        LOG.warnf("Cannot listen on port %d, and will keep trying: %s", port, cause.getMessage());
      }
      onFailure.accept(String.valueOf(cause.getMessage()));
    }
    vertx.setTimer(RETRY.toMillis(), timer -> bind());
  }
}
