package dev.portico.testing;

import dev.portico.api.ServiceBackend.Protocol;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** A server that answers with its name and the request that it got. It echoes WebSockets too. */
public final class EchoBackend implements AutoCloseable {
  /** A request with this header gets no answer until {@link #release}. */
  public static final String HOLD_HEADER = "x-hold";

  /** A request with this header ends the connection that it came on, without an answer. */
  public static final String HANG_UP_HEADER = "x-hang-up";

  /** A request for this path, followed by a number, gets that many more bytes. */
  public static final String PADDED_PATH = "/padded/";

  /** What each presents over TLS. */
  public static final TestCertificates.Issued KEY_PAIR = TestCertificates.ec("backend.test");

  static final String NAME_HEADER = "x-backend";

  private static final int MAX_HEAD = 64 * 1024;
  private static final Vertx VERTX =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));

  private final String name;
  private final String address;
  private final HttpServer server;
  private final Queue<Runnable> held = new ConcurrentLinkedQueue<>();
  private final AtomicInteger connections = new AtomicInteger();

  private volatile Predicate<HttpServerRequest> script = request -> false;
  private final AtomicInteger hangUps = new AtomicInteger();

  private EchoBackend(
      String name, String address, int port, Protocol protocol, List<HttpVersion> preferred) {
    this.name = name;
    this.address = address;
    HttpServerOptions options =
        new HttpServerOptions().setMaxHeaderSize(MAX_HEAD).setMaxInitialLineLength(MAX_HEAD);
    if (protocol == Protocol.HTTPS || protocol == Protocol.H2) {
      TestCertificates.Issued pair = KEY_PAIR;
      options
          .setSsl(true)
          .setUseAlpn(true)
          .setClientAuth(ClientAuth.REQUEST)
          .setTrustOptions(TrustOptions.wrap(InsecureTrustManagerFactory.INSTANCE))
          .setAlpnVersions(preferred)
          .setKeyCertOptions(
              new PemKeyCertOptions()
                  .setCertValue(Buffer.buffer(pair.certificatePem()))
                  .setKeyValue(Buffer.buffer(pair.keyPem())));
    }
    server =
        VERTX
            .createHttpServer(options)
            .connectionHandler(connection -> connections.incrementAndGet())
            .exceptionHandler(hungUp -> {})
            .requestHandler(this::handle)
            .webSocketHandler(
                socket ->
                    socket.textMessageHandler(text -> socket.writeTextMessage(name + ": " + text)));
    server.listen(port, address).toCompletionStage().toCompletableFuture().join();
  }

  /** On a free port. It speaks HTTP/1.1, and HTTP/2 with prior knowledge. */
  public static EchoBackend start(String name, String address) {
    return start(name, address, Processes.freePort(), Protocol.HTTP);
  }

  public static EchoBackend start(String name, String address, int port, Protocol protocol) {
    return new EchoBackend(name, address, port, protocol, HttpServerOptions.DEFAULT_ALPN_VERSIONS);
  }

  /** Over TLS. It speaks HTTP/2 only to a client that offers nothing else. */
  public static EchoBackend preferringHttp1(String name, String address) {
    return new EchoBackend(
        name,
        address,
        Processes.freePort(),
        Protocol.H2,
        List.of(HttpVersion.HTTP_1_1, HttpVersion.HTTP_2));
  }

  /** Sees each request first, and returns whether it has taken it over. */
  public EchoBackend scripted(Predicate<HttpServerRequest> first) {
    script = first;
    return this;
  }

  public String address() {
    return address;
  }

  public int port() {
    return server.actualPort();
  }

  /** How many it has accepted so far. */
  public int connections() {
    return connections.get();
  }

  public int hangUps() {
    return hangUps.get();
  }

  /** Those whose client is still there. */
  public int heldRequests() {
    return held.size();
  }

  public void release() {
    for (Runnable answer = held.poll(); answer != null; answer = held.poll()) {
      answer.run();
    }
  }

  @Override
  public void close() {
    server.close().toCompletionStage().toCompletableFuture().join();
  }

  private void handle(HttpServerRequest request) {
    if (script.test(request)) {
      return;
    }
    StringBuilder body = new StringBuilder();
    body.append(":method: ").append(request.method()).append('\n');
    body.append(":target: ").append(request.uri()).append('\n');
    body.append(":origin: ").append(request.scheme() + " " + request.authority(true)).append('\n');
    body.append(":version: ").append(request.version()).append('\n');
    request
        .headers()
        .forEach((key, value) -> body.append(key.toLowerCase(Locale.ROOT) + ": " + value + "\n"));
    if (request.path().startsWith(PADDED_PATH)) {
      body.append("x".repeat(Integer.parseInt(request.path().substring(PADDED_PATH.length()))));
    }
    Runnable answer = () -> request.response().putHeader(NAME_HEADER, name).end(body.toString());
    if (request.headers().contains(HANG_UP_HEADER)) {
      hangUps.incrementAndGet();
      request.connection().close();
    } else if (request.headers().contains(HOLD_HEADER)) {
      request.response().closeHandler(gone -> held.remove(answer));
      held.add(answer);
    } else {
      answer.run();
    }
  }
}
