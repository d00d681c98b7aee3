package dev.portico.apiservice.probe;

import dev.portico.apiservice.plan.ApiReason;
import dev.portico.apiservice.plan.Destination;
import dev.portico.apiservice.plan.DiscoveryDocument;
import dev.portico.apiservice.plan.Reading;
import io.netty.channel.ConnectTimeoutException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.TrustOptions;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One probe, on a connection and a TLS session of its own: a kept connection would hide a dead
 * listener, and a resumed session a new certificate. Findings never quote an exception, whose text
 * can differ each time.
 */
final class Exchange {
  /** Lets the connection's own timeout, which says more, come first. */
  private static final Duration GUARD = Duration.ofMillis(500);

  private final Vertx vertx;
  private final Context context;
  private final Question question;
  private final Instant start;
  private final ChainRecorder server = new ChainRecorder();
  private final ClientKey client;
  private final CompletableFuture<Reading> result = new CompletableFuture<>();
  private final long timer;

  // Touched only on the context.
  private @Nullable HttpClient http;
  private int status;

  Exchange(Vertx vertx, Question question, Instant start) {
    this.vertx = vertx;
    this.question = question;
    this.start = start;
    context = vertx.getOrCreateContext();
    client = new ClientKey(question.identity());
    timer =
        vertx.setTimer(question.timeout().plus(GUARD).toMillis(), id -> onContext(this::timedOut));
  }

  CompletableFuture<Reading> result() {
    return result;
  }

  void unresolved() {
    onContext(() -> finish(ApiReason.NAME_NOT_RESOLVED, "does not resolve"));
  }

  void connect(InetAddress address, int port) {
    onContext(
        () -> {
          if (Destination.mayProbe(address)) {
            send(address, port);
          } else {
            finish(ApiReason.ADDRESS_NOT_PROBED, "is a loopback, link-local or multicast address");
          }
        });
  }

  private void send(InetAddress address, int port) {
    int millis = (int) question.timeout().toMillis();
    HttpClientOptions options =
        new HttpClientOptions()
            .setSsl(true)
            .setForceSni(true)
            .setVerifyHost(false)
            .setTrustOptions(TrustOptions.wrap(server))
            .setKeyCertOptions(client)
            .setKeepAlive(false)
            .setConnectTimeout(millis)
            .setSslHandshakeTimeout(millis)
            .setSslHandshakeTimeoutUnit(TimeUnit.MILLISECONDS);
    // Without a handler, Vert.x logs what the request is told anyway.
    http =
        vertx
            .httpClientBuilder()
            .with(options)
            .withConnectHandler(connection -> connection.exceptionHandler(this::failed))
            .build();
    http.request(
            new RequestOptions()
                .setServer(SocketAddress.inetSocketAddress(new InetSocketAddress(address, port)))
                .setHost(question.serverName())
                .setPort(port)
                .setURI(question.path())
                .setFollowRedirects(false)
                .putHeader("Accept", "application/json")
                .putHeader("User-Agent", "portico-probe"))
        .map(request -> request.exceptionHandler(this::failed))
        .compose(HttpClientRequest::send)
        .onSuccess(this::answered)
        .onFailure(this::failed);
  }

  private void answered(HttpClientResponse response) {
    status = response.statusCode();
    response.exceptionHandler(this::failed);
    String answers = "answers HTTP " + status;
    if (status / 100 == 2) {
      DiscoveryDocument document = new DiscoveryDocument(question.groupVersion());
      response.handler(part -> document.read(part.getBytes()).ifPresent(this::badDocument));
      response.endHandler(
          end ->
              document
                  .end()
                  .ifPresentOrElse(
                      this::badDocument,
                      () -> finish(ApiReason.REACHABLE, "serves a valid discovery document")));
    } else if (status != 401 && status != 403) {
      finish(ApiReason.BAD_STATUS, answers + (status / 100 == 3 ? ", a redirect" : ""));
    } else if (question.identity().isPresent()) {
      finish(ApiReason.CLIENT_CERTIFICATE_REJECTED, answers + " to the client certificate");
    } else {
      finish(ApiReason.REACHABLE, answers + " to a probe without credentials");
    }
  }

  private void badDocument(String fault) {
    finish(ApiReason.BAD_DISCOVERY_DOCUMENT, "serves a discovery document that " + fault);
  }

  private void failed(Throwable error) {
    if (isCausedBy(error, ConnectTimeoutException.class)) {
      finish(ApiReason.TIMED_OUT, "accepts no connection" + withinTimeout());
    } else if (isCausedBy(error, SslHandshakeTimeoutException.class)) {
      timedOut();
    } else if (isCausedBy(error, ConnectException.class)) {
      finish(ApiReason.CONNECTION_REFUSED, "refuses the connection");
    } else if (isCausedBy(error, NotSslRecordException.class)) {
      finish(ApiReason.HANDSHAKE_FAILED, "does not speak TLS");
    } else if (status == 0 && isCausedBy(error, SSLException.class)) {
      handshakeFailed();
    } else if (server.chain().isEmpty()) {
      finish(ApiReason.CONNECTION_FAILED, "has no route, or drops the connection at once");
    } else {
      finish(ApiReason.CONNECTION_FAILED, "ends the connection without a whole HTTP answer");
    }
  }

  private void handshakeFailed() {
    if (client.wasMissed()) {
      // The same as a 401, said earlier.
      finish(ApiReason.REACHABLE, "demands a client certificate");
    } else {
      finish(ApiReason.HANDSHAKE_FAILED, "breaks off the TLS handshake");
    }
  }

  private void timedOut() {
    if (http == null) {
      finish(ApiReason.NAME_NOT_RESOLVED, "does not resolve" + withinTimeout());
    } else if (server.chain().isEmpty()) {
      finish(ApiReason.TIMED_OUT, "completes no TLS handshake" + withinTimeout());
    } else {
      finish(ApiReason.TIMED_OUT, "connects, but gives no whole answer" + withinTimeout());
    }
  }

  private String withinTimeout() {
    return " within " + question.timeout().toSeconds() + " s";
  }

  /** The first finding stands. */
  private void finish(ApiReason reason, String finding) {
    if (result.complete(new Reading(reason, finding, status, server.chain(), start))) {
      vertx.cancelTimer(timer);
      if (http != null) {
        http.close();
      }
    }
  }

  private void onContext(Runnable step) {
    context.runOnContext(
        unused -> {
          if (!result.isDone()) {
            step.run();
          }
        });
  }

  private static boolean isCausedBy(Throwable error, Class<? extends Throwable> type) {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause).anyMatch(type::isInstance);
  }
}
