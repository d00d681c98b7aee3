package dev.portico.operator.apiservice.probe;

import dev.portico.net.IpAddress;
import dev.portico.operator.apiservice.diagnosis.ApiServiceReason;
import dev.portico.operator.apiservice.diagnosis.DiscoveryDocument;
import dev.portico.operator.apiservice.diagnosis.ProbeResult;
import io.netty.channel.ConnectTimeoutException;
import io.netty.handler.ssl.NotSslRecordException;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.impl.ConnectionBase;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One probe, on a connection and a TLS session of its own: a kept connection would hide a dead
 * listener, and a resumed session a new certificate. Findings never quote an exception, whose text
 * can differ each time.
 */
final class ProbeConnection {
  /** Lets the connection's own timeout, which says more, come first. */
  private static final Duration TIMEOUT_MARGIN = Duration.ofMillis(500);

  private final Vertx vertx;
  private final Context context;
  private final ProbeRequest probe;
  private final Instant start;
  private final CompletableFuture<ProbeResult> result = new CompletableFuture<>();
  private final long timer;

  // Touched only on the context.
  private final ProbeTlsClient tls;
  private @Nullable HttpClient http;
  private int status;

  ProbeConnection(Vertx vertx, ProbeRequest probe, Instant start) {
    this.vertx = vertx;
    this.probe = probe;
    this.start = start;
    context = vertx.getOrCreateContext();
    tls = new ProbeTlsClient(probe.serverName(), probe.identity());
    timer =
        vertx.setTimer(
            probe.timeout().plus(TIMEOUT_MARGIN).toMillis(), id -> onContext(this::timedOut));
  }

  CompletableFuture<ProbeResult> result() {
    return result;
  }

  void unresolved() {
    onContext(() -> finish(ApiServiceReason.NAME_NOT_RESOLVED, "does not resolve"));
  }

  void connect(InetAddress address, int port) {
    onContext(
        () -> {
          if (IpAddress.of(address).isSafeTarget()) {
            send(address, port);
          } else {
            finish(
                ApiServiceReason.ADDRESS_NOT_PROBED,
                "is a loopback, link-local or multicast address");
          }
        });
  }

  private void send(InetAddress address, int port) {
    HttpClientOptions options =
        new HttpClientOptions()
            .setKeepAlive(false)
            .setConnectTimeout((int) probe.timeout().toMillis());
    TlsClientHandler encryption = new TlsClientHandler(tls);
    // A failure of the connection ends the probe, even if no request is in flight.
    http =
        vertx
            .httpClientBuilder()
            .with(options)
            .withConnectHandler(
                connection -> {
                  connection.exceptionHandler(this::failed);
                  ((ConnectionBase) connection).channel().pipeline().addFirst(encryption);
                })
            .build();
    http.request(
            new RequestOptions()
                .setServer(SocketAddress.inetSocketAddress(new InetSocketAddress(address, port)))
                .setHost(probe.serverName())
                .setPort(port)
                .setURI(probe.path())
                .setFollowRedirects(false)
                .putHeader("Accept", "application/json")
                .putHeader("User-Agent", "portico-probe"))
        .map(request -> request.exceptionHandler(this::failed))
        .compose(request -> encryption.handshake().compose(done -> request.send()))
        .onSuccess(this::answered)
        .onFailure(this::failed);
  }

  private void answered(HttpClientResponse response) {
    status = response.statusCode();
    response.exceptionHandler(this::failed);
    String answers = "answers HTTP " + status;
    if (status / 100 == 2) {
      DiscoveryDocument document = new DiscoveryDocument(probe.groupVersion());
      response.handler(part -> document.read(part.getBytes()).ifPresent(this::badDocument));
      response.endHandler(
          end ->
              document
                  .end()
                  .ifPresentOrElse(
                      this::badDocument,
                      () ->
                          finish(ApiServiceReason.REACHABLE, "serves a valid discovery document")));
    } else if (status != 401 && status != 403) {
      finish(ApiServiceReason.BAD_STATUS, answers + (status / 100 == 3 ? ", a redirect" : ""));
    } else if (probe.identity().isPresent()) {
      finish(ApiServiceReason.CLIENT_CERTIFICATE_REJECTED, answers + " to the client certificate");
    } else {
      finish(ApiServiceReason.REACHABLE, answers + " to a probe without credentials");
    }
  }

  private void badDocument(String fault) {
    finish(ApiServiceReason.BAD_DISCOVERY_DOCUMENT, "serves a discovery document that " + fault);
  }

  private void failed(Throwable error) {
    if (isCausedBy(error, ConnectTimeoutException.class)) {
      finish(ApiServiceReason.TIMED_OUT, "accepts no connection" + withinTimeout());
    } else if (isCausedBy(error, ConnectException.class)) {
      finish(ApiServiceReason.CONNECTION_REFUSED, "refuses the connection");
    } else if (isCausedBy(error, NotSslRecordException.class)) {
      finish(ApiServiceReason.HANDSHAKE_FAILED, "does not speak TLS");
    } else if (status == 0 && isCausedBy(error, SSLException.class)) {
      handshakeFailed();
    } else if (tls.chain().isEmpty()) {
      finish(ApiServiceReason.CONNECTION_FAILED, "has no route, or drops the connection at once");
    } else {
      finish(ApiServiceReason.CONNECTION_FAILED, "ends the connection without a whole HTTP answer");
    }
  }

  private void handshakeFailed() {
    if (tls.lacksCertificate()) {
      // The same as a 401, said earlier.
      finish(ApiServiceReason.REACHABLE, "demands a client certificate");
    } else {
      finish(ApiServiceReason.HANDSHAKE_FAILED, "breaks off the TLS handshake");
    }
  }

  private void timedOut() {
    if (http == null) {
      finish(ApiServiceReason.NAME_NOT_RESOLVED, "does not resolve" + withinTimeout());
    } else if (tls.chain().isEmpty()) {
      finish(ApiServiceReason.TIMED_OUT, "completes no TLS handshake" + withinTimeout());
    } else {
      finish(ApiServiceReason.TIMED_OUT, "connects, but gives no whole answer" + withinTimeout());
    }
  }

  private String withinTimeout() {
    return " within " + probe.timeout().toSeconds() + " s";
  }

  /** The first finding stands. */
  private void finish(ApiServiceReason reason, String finding) {
    if (result.complete(new ProbeResult(reason, finding, status, tls.chain(), start))) {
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
