package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.PathType;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Scanner;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProtocolsIT {
  private static final Metadata.Key<String> TRAILER =
      Metadata.Key.of("farewell", Metadata.ASCII_STRING_MARSHALLER);
  private static final MethodDescriptor<String, String> CHAT =
      MethodDescriptor.newBuilder(new Text(), new Text())
          .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
          .setFullMethodName("test.Echo/Chat")
          .build();

  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @ParameterizedTest
  @CsvSource({"HTTP, HTTP_1_1", "HTTPS, HTTP_1_1", "H2C, HTTP_2", "H2, HTTP_2"})
  void speaksEachProtocolToBackendsAndReusesConnections(Protocol protocol, String version) {
    EchoBackend pod = proxy.pod("web", TestProxy.POD_ADDRESS, protocol);
    proxy.endpoints("shop/web", pod);
    proxy.put(
        TestTable.named("shop/web")
            .route("shop.test", PathType.PREFIX, "/", TestTable.service("web", protocol)));
    HttpCall call = proxy.http("shop.test", "/");

    try (HttpLink link = call.connect()) {
      IntStream.range(0, 50)
          .forEach(i -> assertThat(link.send(call).received(":version")).containsExactly(version));
    }
    assertThat(pod.connections()).isLessThan(5);
    assertThat(proxy.reloads()).isZero();

    proxy.reconfigure(new TestSettings().withoutAccessLog());
    assertThat(call.send().received(":version")).containsExactly(version);
  }

  @ParameterizedTest
  @CsvSource({"H2C, http", "H2, https"})
  void anHttp2BackendGetsAuthorityAndSchemeAndNoUpgrade(Protocol protocol, String scheme)
      throws InterruptedException {
    serveAnyHost(protocol);

    for (HttpCall call :
        List.of(
            proxy.http("shop.test:81", "/a//b?c"),
            proxy.https("shop.test", "/a//b?c").host("shop.test:81"))) {
      HttpAnswer answer = offering(call, "h2c").send();
      assertThat(answer.received(":version")).containsExactly("HTTP_2");
      assertThat(answer.received(":origin")).containsExactly(scheme + " shop.test:81");
      assertThat(answer.receivedTarget()).isEqualTo("/a//b?c");
    }
    assertThat(offering(proxy.http("shop.test", "/"), "SPDY/3.1").send().status()).isEqualTo(200);
    assertThat(proxy.http("x/admin", "/").send().body()).doesNotContain(":target: /admin");
    openWebSocket().sendText("hello", true).join();
    assertThat(next()).isEqualTo("web: hello");
  }

  @ParameterizedTest
  @ValueSource(strings = {"h2c", "H2C", "TLS/1.2"})
  void noUpgradeOpensATunnelPastTheRules(String offer) {
    serveAnyHost(Protocol.HTTP);

    HttpAnswer answer = offering(proxy.http("shop.test", "/"), offer).send();

    assertThat(answer.status()).isEqualTo(200);
    assertThat(answer.body()).doesNotContain("upgrade", "http2-settings");
  }

  /** As Argo CD's server, it chooses HTTP/1.1 if that is offered. */
  @Test
  void oneTlsPortTakesGrpcOverHttp2AndTheRestOverHttp1() throws InterruptedException {
    try (EchoBackend pod = EchoBackend.preferringHttp1("web", TestProxy.POD_ADDRESS)) {
      proxy.endpoints("shop/web", pod);
      proxy.put(
          TestTable.named("shop/web")
              .route("*", PathType.PREFIX, "/", TestTable.service("web", Protocol.H2)));

      assertThat(
              List.of(
                  "application/grpc",
                  "application/grpc+proto",
                  "application/grpc-web",
                  "text/plain"))
          .flatMap(
              type ->
                  proxy
                      .http("shop.test", "/")
                      .header("content-type", type)
                      .send()
                      .received(":version"))
          .containsExactly("HTTP_2", "HTTP_2", "HTTP_1_1", "HTTP_1_1");
      openWebSocket().sendText("hello", true).join();
      assertThat(next()).isEqualTo("web: hello");
    }
  }

  @Test
  void anHttp2ClientMayHaveMegabytesInFlight() throws IOException {
    try (Socket socket = new Socket(TestProxy.ADDRESS, proxy.httpPort)) {
      socket
          .getOutputStream()
          .write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0".getBytes(UTF_8));
      InputStream frames = socket.getInputStream();
      int length = ByteBuffer.wrap(frames.readNBytes(9)).getInt() >> 8;

      assertThat(HexFormat.of().formatHex(frames.readNBytes(length)))
          .as("INITIAL_WINDOW_SIZE")
          .contains("0004" + "00400000");
    }
  }

  @Test
  void aWebSocketOutlivesItsEndpointAndAReload() throws InterruptedException {
    proxy.service("shop/web");
    proxy.put(TestTable.named("shop/web").prefix("*", "/", "web"));
    WebSocket socket = openWebSocket();

    proxy.endpoints("shop/web").reconfigure(new TestSettings().withoutAccessLog());
    socket.sendText("hello", true).join();

    assertThat(next()).isEqualTo("web: hello");
    assertThat(proxy.processes()).hasSize(2);
    socket.abort();
    await().until(() -> proxy.processes().size() == 1);
  }

  @Test
  void anIdleWebSocketEndsAtItsRoutesTimeout() throws InterruptedException {
    proxy.service("shop/web");
    proxy.put(TestTable.named("shop/web").prefix("*", "/", "web").timeouts(null, 200));

    openWebSocket();

    assertThat(next()).isEqualTo("closed");
  }

  /** With TLS the client finds HTTP/2 by ALPN, and without it by prior knowledge. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void grpcStreamsBothWaysAndKeepsItsTrailers(boolean tls) throws Exception {
    Server server = startGrpcServer();
    proxy.endpoints(
        "shop/chat", Set.of(FakeSources.endpoint(TestProxy.POD_ADDRESS, server.getPort())));
    proxy.secret("shop/pair", TestCertificates.ec("shop.test"));
    proxy.put(
        TestTable.named("shop/chat")
            .route(
                "shop.test", PathType.PREFIX, "/test.Echo", TestTable.service("chat", Protocol.H2C))
            .tls("pair", "shop.test"));
    ManagedChannel channel =
        Grpc.newChannelBuilderForAddress(
                TestProxy.ADDRESS,
                tls ? proxy.httpsPort : proxy.httpPort,
                tls
                    ? TlsChannelCredentials.newBuilder()
                        .trustManager(InsecureTrustManagerFactory.INSTANCE.getTrustManagers())
                        .build()
                    : InsecureChannelCredentials.create())
            .overrideAuthority("shop.test")
            .proxyDetector(address -> null)
            .build();
    try {
      StreamObserver<String> say =
          ClientCalls.asyncBidiStreamingCall(
              channel.newCall(CHAT, CallOptions.DEFAULT),
              new Observer(
                  heard::add,
                  error ->
                      heard.add(
                          Status.fromThrowable(error).getCode()
                              + " "
                              + Status.trailersFromThrowable(error).get(TRAILER)),
                  () -> {}));
      for (String word : List.of("one", "two")) {
        say.onNext(word);
        assertThat(next()).isEqualTo("echo " + word);
      }
      say.onCompleted();
      assertThat(next()).isEqualTo("ABORTED bye");
    } finally {
      channel.shutdownNow();
      server.shutdownNow();
    }
  }

  private void serveAnyHost(Protocol protocol) {
    proxy.endpoints("shop/web", proxy.pod("web", TestProxy.POD_ADDRESS, protocol));
    proxy.put(
        TestTable.named("shop/web")
            .route("*", PathType.PREFIX, "/", TestTable.service("web", protocol)));
  }

  private static HttpCall offering(HttpCall call, String upgrade) {
    return call.header("Connection", "Upgrade, HTTP2-Settings")
        .header("Upgrade", upgrade)
        .header("HTTP2-Settings", "AAMAAABk");
  }

  private String next() throws InterruptedException {
    return heard.poll(10, TimeUnit.SECONDS);
  }

  private WebSocket openWebSocket() {
    WebSocket.Listener listener =
        new WebSocket.Listener() {
          @Override
          public CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
            heard.add(text.toString());
            return WebSocket.Listener.super.onText(socket, text, last);
          }

          @Override
          public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
            heard.add("closed");
            return null;
          }
        };
    return HttpClient.newHttpClient()
        .newWebSocketBuilder()
        .buildAsync(URI.create("ws://" + TestProxy.ADDRESS + ":" + proxy.httpPort + "/"), listener)
        .join();
  }

  private static Server startGrpcServer() throws IOException {
    Metadata trailers = new Metadata();
    trailers.put(TRAILER, "bye");
    ServerCalls.BidiStreamingMethod<String, String> chat =
        replies ->
            new Observer(
                word -> replies.onNext("echo " + word),
                error -> {},
                () -> replies.onError(Status.ABORTED.asException(trailers)));
    return Grpc.newServerBuilderForPort(Processes.freePort(), InsecureServerCredentials.create())
        .addService(
            ServerServiceDefinition.builder("test.Echo")
                .addMethod(CHAT, ServerCalls.asyncBidiStreamingCall(chat))
                .build())
        .build()
        .start();
  }

  private record Observer(Consumer<String> next, Consumer<Throwable> error, Runnable end)
      implements StreamObserver<String> {
    @Override
    public void onNext(String value) {
      next.accept(value);
    }

    @Override
    public void onError(Throwable cause) {
      error.accept(cause);
    }

    @Override
    public void onCompleted() {
      end.run();
    }
  }

  private static final class Text implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String value) {
      return new ByteArrayInputStream(value.getBytes(UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
      return new Scanner(stream, UTF_8).nextLine();
    }
  }
}
