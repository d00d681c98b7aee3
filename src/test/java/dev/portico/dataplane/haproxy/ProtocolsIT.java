package dev.portico.dataplane.haproxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.Backend.Protocol;
import dev.portico.api.RouteTableSpec.Match;
import dev.portico.testing.EchoBackend;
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
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Path;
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
  private Proxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = Proxy.serving(directory, new Settings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @ParameterizedTest
  @CsvSource({"HTTP, HTTP_1_1", "HTTPS, HTTP_1_1", "H2C, HTTP_2", "H2, HTTP_2"})
  void speaksEachProtocolToBackendsAndReusesConnections(Protocol protocol, String version) {
    EchoBackend pod = proxy.pod("web", Proxy.POD_ADDRESS, protocol);
    proxy.endpoints("shop/web", pod);
    proxy.put(
        Table.named("shop/web")
            .route("shop.test", Match.PREFIX, "/", Table.service("web", protocol)));
    HttpCall call = proxy.http("shop.test", "/");

    try (HttpLink link = call.connect()) {
      IntStream.range(0, 50)
          .forEach(i -> assertThat(link.send(call).received(":version")).containsExactly(version));
    }
    assertThat(pod.connections()).isLessThan(5);
    assertThat(proxy.reloads()).isZero();

    proxy.reconfigure(new Settings().withoutAccessLog());
    assertThat(call.send().received(":version")).containsExactly(version);
  }

  @Test
  void aWebSocketOutlivesItsEndpointAndAReload() throws InterruptedException {
    proxy.service("shop/web");
    proxy.put(Table.named("shop/web").prefix("*", "/", "web"));
    WebSocket socket = openWebSocket();

    proxy.endpoints("shop/web").reconfigure(new Settings().withoutAccessLog());
    socket.sendText("hello", true).join();

    assertThat(next()).isEqualTo("web: hello");
    assertThat(proxy.processes()).hasSize(2);
    socket.abort();
    await().until(() -> proxy.processes().size() == 1);
  }

  @Test
  void anIdleWebSocketEndsAtItsRoutesTimeout() throws InterruptedException {
    proxy.service("shop/web");
    proxy.put(Table.named("shop/web").prefix("*", "/", "web").timeouts(null, 200));

    openWebSocket();

    assertThat(next()).isEqualTo("closed");
  }

  /** With TLS the client finds HTTP/2 by ALPN, and without it by prior knowledge. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void grpcStreamsBothWaysAndKeepsItsTrailers(boolean tls) throws Exception {
    Server server = startGrpcServer();
    proxy.endpoints("shop/chat", Set.of(FakeSources.endpoint(Proxy.POD_ADDRESS, server.getPort())));
    proxy.secret("shop/pair", TestCertificates.ec("shop.test"));
    proxy.put(
        Table.named("shop/chat")
            .route("shop.test", Match.PREFIX, "/test.Echo", Table.service("chat", Protocol.H2C))
            .tls("pair", "shop.test"));
    ManagedChannel channel =
        Grpc.newChannelBuilderForAddress(
                Proxy.ADDRESS,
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
        .buildAsync(URI.create("ws://" + Proxy.ADDRESS + ":" + proxy.httpPort + "/"), listener)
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
