package dev.portico.operator.apiservice;

import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates.Issued;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.X509TrustManager;

/** A TLS server that plays an aggregated API, and asks for client certificates as those do. */
public final class ApiBackend implements AutoCloseable {
  public static final String ADDRESS = "192.0.2.3";
  public static final Vertx VERTX =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(2).setUseDaemonThread(true));

  public static final Handler<HttpServerRequest> HEALTHY =
      request ->
          request
              .response()
              .putHeader("Content-Type", "application/json")
              .end(
                  "{\"kind\":\"APIResourceList\",\"groupVersion\":\"%s\",\"resources\":[]}"
                      .formatted(request.path().replaceFirst("^/apis/", "")));

  public static final Handler<HttpServerRequest> HANGING = request -> {};

  /** A request of Portico's. */
  public record Probe(String path, MultiMap headers, String serverName, String client, int port) {}

  private final int port = Processes.freePort();
  private final List<Probe> probes = new CopyOnWriteArrayList<>();
  private final HttpServer server;
  private volatile Handler<HttpServerRequest> behaviour;

  public ApiBackend(Issued certificate, Handler<HttpServerRequest> behaviour) {
    this(ADDRESS, tls(certificate), behaviour);
  }

  public ApiBackend(String address, HttpServerOptions options, Handler<HttpServerRequest> first) {
    behaviour = first;
    server =
        VERTX
            .createHttpServer(options)
            .exceptionHandler(hungUp -> {})
            .connectionHandler(connection -> connection.exceptionHandler(hungUp -> {}))
            .requestHandler(this::handle)
            .listen(port, address)
            .toCompletionStage()
            .toCompletableFuture()
            .join();
  }

  public static HttpServerOptions tls(Issued certificate) {
    return new HttpServerOptions()
        .setSsl(true)
        .setClientAuth(ClientAuth.REQUEST)
        .setTrustOptions(TrustOptions.wrap(new AnyClient()))
        .setKeyCertOptions(
            new PemKeyCertOptions()
                .setCertValue(Buffer.buffer(certificate.certificatePem()))
                .setKeyValue(Buffer.buffer(certificate.keyPem())));
  }

  public static Handler<HttpServerRequest> status(int code) {
    return request -> request.response().setStatusCode(code).putHeader("Location", "/moved").end();
  }

  public static Handler<HttpServerRequest> body(String text) {
    return request -> request.response().end(text);
  }

  /** Healthy for the API server and these clients, as with delegated authorization. */
  public static Handler<HttpServerRequest> admitting(String... clients) {
    return request ->
        (isApiServer(request) || List.of(clients).contains(client(request)) ? HEALTHY : status(403))
            .handle(request);
  }

  /** Healthy for everyone else. */
  public static Handler<HttpServerRequest> toApiServer(Handler<HttpServerRequest> behaviour) {
    return request -> (isApiServer(request) ? behaviour : HEALTHY).handle(request);
  }

  public int port() {
    return port;
  }

  public List<Probe> probes() {
    return List.copyOf(probes);
  }

  public void become(Handler<HttpServerRequest> next) {
    behaviour = next;
  }

  @Override
  public void close() {
    server.close().toCompletionStage().toCompletableFuture().join();
  }

  private void handle(HttpServerRequest request) {
    if ("portico-probe".equals(request.getHeader("User-Agent"))) {
      probes.add(
          new Probe(
              request.path(),
              request.headers(),
              serverName(request),
              client(request),
              request.remoteAddress().port()));
    }
    behaviour.handle(request);
  }

  private static boolean isApiServer(HttpServerRequest request) {
    return client(request).equals(ControlPlane.FRONT_PROXY);
  }

  private static String serverName(HttpServerRequest request) {
    return ((ExtendedSSLSession) request.sslSession())
        .getRequestedServerNames().stream()
            .map(name -> ((SNIHostName) name).getAsciiName())
            .collect(Collectors.joining());
  }

  private static String client(HttpServerRequest request) {
    try {
      return request.sslSession().getPeerPrincipal().getName().replaceFirst("^CN=", "");
    } catch (SSLPeerUnverifiedException anonymous) {
      return "";
    }
  }

  /** The behaviour decides by name. */
  private static final class AnyClient implements X509TrustManager {
    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) {}

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) {}

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
